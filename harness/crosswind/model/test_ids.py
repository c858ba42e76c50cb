"""A test's other ids: the one it had before it moved to another file, and those of its variants."""

import re
from functools import cache

from crosswind.model import files, shipped
from crosswind.model.platforms import PLATFORMS
from crosswind.model.variants import FIELDS

#: In the id of a further run of a test, the platform and then the variant.
CROSSED = re.compile(rf"\b({'|'.join(PLATFORMS)})(?:\+(?:{'|'.join(FIELDS)}))+(?=[-\]])")


class _MovedFile(files.Document):
    #: By former file and then by test, the file that has it now.
    files: dict[str, dict[str, str]]


@cache
def _moves() -> dict[str, str]:
    listed = files.load(shipped.SUITES / "moved.toml", _MovedFile).files
    return {
        f"{former}::{test}": f"{file}::{test}"
        for former, tests in listed.items()
        for test, file in tests.items()
    }


@cache
def _origins() -> dict[str, str]:
    return {now: former for former, now in _moves().items()}


def _translated(test: str, table: dict[str, str]) -> str:
    function, bracket, parameters = test.partition("[")
    return f"{table.get(function, function)}{bracket}{parameters}"


def current_id(test: str) -> str:
    return _translated(test, _moves())


def former_id(test: str) -> str:
    return _translated(test, _origins())


def usual_id(test: str) -> str:
    """Without the variant that a profile added."""
    return CROSSED.sub(r"\1", test, count=1) if "+" in test else test


def moved_from(path: str) -> list[str]:
    """The present ids of what a former folder, file or id selected. Empty for any other path."""
    if (now := current_id(path)) != path:
        return [now]
    beginnings = (f"{path}/", f"{path}::")
    inside = [now for former, now in _moves().items() if former.startswith(beginnings)]
    return [] if not inside or (shipped.ROOT / path).exists() else inside
