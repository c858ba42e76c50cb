"""HTCondor versions and ranges of them, written as in `>=23.9,<25.11`."""

from collections.abc import Iterable, Mapping
from typing import Annotated, TypeVar

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import AfterValidator

from crosswind.model.errors import HarnessError

T = TypeVar("T")


def checked_range(text: str) -> str:
    try:
        SpecifierSet(text)
    except InvalidSpecifier:
        raise ValueError(f"{text!r} is not a version range; write it as '>=23.9,<25'") from None
    return text


VersionRange = Annotated[str, AfterValidator(checked_range)]


def in_range(version: str, versions: str) -> bool:
    """The empty range holds every version."""
    return SpecifierSet(versions).contains(version, prereleases=True)


def promised_together(versions: Iterable[str]) -> bool:
    """Upstream promises that a major version works with its neighbours, and with no others."""
    majors = [int(version.partition(".")[0]) for version in versions]
    return max(majors, default=0) - min(majors, default=0) <= 1


def for_version(version: str, table: Mapping[str, T]) -> T:
    """The value under the first range in `table` that holds `version`."""
    for versions, value in table.items():
        if in_range(version, versions):
            return value
    raise HarnessError(f"no expectation for HTCondor {version} among {list(table)}")
