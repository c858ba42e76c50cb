"""HTCondor's functions: their names, which of them are in scope, and sets of them in a record."""

import base64
import re
import zlib
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from crosswind.model import files, shipped
from crosswind.model.errors import UsageError
from crosswind.model.files import Document, Table, suggest

DAEMONS = tuple(
    f"condor_{name}"
    for name in ("startd", "schedd", "shadow", "starter", "negotiator", "collector", "master")
)
LIBRARY = "libcondor_utils"
#: Of an unpacked set, which has a bit for each function.
_MAX_BYTES = 1 << 14


class Function(NamedTuple):
    program: str
    #: As `nm -C` prints it, with its parameters.
    name: str

    def __str__(self) -> str:
        return f"{self.program}:{self.name}"

    @property
    def bare_name(self) -> str:
        """Such as `Resource::publish`, which all its overloads have."""
        return re.sub(r"\[abi:\w+\]", "", self.name).partition("(")[0]

    @property
    def owner(self) -> str:
        """Its class or namespace, if it has one."""
        return self.bare_name.rpartition("::")[0]


class Exclusion(Table):
    reason: str
    functions: list[str]


class Scope(Document):
    #: The patterns of each part of the library that is watched.
    library: dict[str, list[str]]
    out_of_scope: list[Exclusion]

    def watches(self, function: Function) -> bool:
        patterns = (pattern for part in self.library.values() for pattern in part)
        return function.program != LIBRARY or _matches(function, patterns)

    def excuse(self, function: Function) -> str:
        """Why the function is out of scope. Empty for one that is in scope."""
        fitting = (each for each in self.out_of_scope if _matches(function, each.functions))
        return next((each.reason for each in fitting), "")


def _matches(function: Function, patterns: Iterable[str]) -> bool:
    name = function.bare_name
    return any(fnmatchcase(name, pattern) for pattern in patterns)


@cache
def shipped_scope() -> Scope:
    return files.load(shipped.SUITES / "scope.toml", Scope)


def pack(numbers: Iterable[int]) -> str:
    """A set of positions in a run's list of functions, in a few hundred characters."""
    bits = sum(1 << number for number in set(numbers))
    raw = bits.to_bytes(bits.bit_length() // 8 + 1)
    return base64.b64encode(zlib.compress(raw)).decode() if bits else ""


def unpack(text: str) -> frozenset[int]:
    """Raises `ValueError` for what `pack` did not write."""
    try:
        raw = zlib.decompressobj().decompress(base64.b64decode(text), _MAX_BYTES)
    except zlib.error as error:
        raise ValueError(f"not a set of functions: {error}") from None
    digits = f"{int.from_bytes(raw):b}"[::-1]
    return frozenset(number for number, digit in enumerate(digits) if digit == "1")


def named(text: str, functions: Collection[Function]) -> list[Function]:
    """`text` is `[PROGRAM:]NAME`. A name without parameters means all its overloads."""
    prefix = re.match(r"(\w+):(?!:)", text := text.strip())
    name = text[prefix.end() :] if prefix else text
    found = [each for each in functions if name in (each.name, each.bare_name)]
    if not found:
        hint = suggest(name, dict.fromkeys(each.bare_name for each in functions))
        fix = hint if hint.endswith("?") else "the reach.json of a run with --reach lists them"
        raise UsageError(f"no function {name!r} is watched in this build; {fix}")
    programs = list(dict.fromkeys(each.program for each in found))
    chosen = [p for p in programs if not prefix or prefix[1] in (p, p.removeprefix("condor_"))]
    if len(chosen) != 1:
        raise UsageError(
            f"{text}: that function is in {' and '.join(programs)}; write {programs[0]}:{name}"
        )
    return [each for each in found if each.program in chosen]
