"""The further variants in which the release and nightly profiles repeat a shipped test."""

import hashlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from crosswind.model import files, shipped
from crosswind.model.platforms import LINUX, Platform
from crosswind.model.variants import FIELDS, Choices, Variant, name_of

CROSS_SECTION = shipped.SUITES / "cross_section.toml"


@dataclass(frozen=True)
class Crossing:
    """One more run of a test. It is written as it stands in that run's id."""

    platform: Platform
    #: Where it differs from the test's usual variant.
    choices: Choices

    def __str__(self) -> str:
        return f"{self.platform}+{name_of(self.choices)}"


def parse_crossing(text: str) -> Crossing | None:
    name, *values = text.split("+")
    platform = next((each for each in LINUX if each.name == name), None)
    if not (platform and values and all(each in FIELDS for each in values)):
        return None
    return Crossing(platform, {FIELDS[each]: each for each in values})


class _CrossSectionFile(files.Document):
    tests: dict[str, list[str]]


@cache
def cross_section() -> dict[str, list[Crossing]]:
    """By the id of a test function."""
    tests = files.load(CROSS_SECTION, _CrossSectionFile).tests
    return {test: [*filter(None, map(parse_crossing, texts))] for test, texts in tests.items()}


def each_value(
    test: str, usual: Variant, open_to: Mapping[str, Sequence[str]], platforms: Sequence[Platform]
) -> list[Crossing]:
    """The fewest runs that, with the usual one, give a test every value that it is `open_to`.

    Which values and platforms meet depends on the test's id, so that over many tests all do.
    """
    own = dict(usual)
    done = own if all(own[name] in values for name, values in open_to.items()) else {}
    # What the usual run has done comes last, and so is repeated only to fill a column.
    wanted = {
        name: sorted(values, key=lambda value: value == done.get(name))
        for name, values in open_to.items()
    }
    count = max(len(values) - bool(done) for values in wanted.values())
    if not (count and platforms and all(wanted.values())):
        return []
    draws = iter(hashlib.sha256(test.encode()).digest())
    columns = {}
    for name, values in wanted.items():
        column, turn = [*itertools.islice(itertools.cycle(values), count)], next(draws) % count
        columns[name] = column[turn:] + column[:turn]
    return [
        Crossing(
            platforms[next(draws) % len(platforms)],
            {name: column[row] for name, column in columns.items() if column[row] != own[name]},
        )
        for row in range(count)
    ]
