"""The further variants in which the release and nightly profiles repeat a shipped test."""

import itertools
import random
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
    """A few runs that, with the usual one, give a test every value that it is `open_to`.

    Which values and platforms meet depends on the test's id, so that over many tests all do.
    """
    draw = random.Random(test)
    rows = itertools.product(*open_to.values())
    every = [usual.changed(dict(zip(open_to, row, strict=True))) for row in rows]
    possible = [{*each} for each in every if not each.clash and platforms]
    draw.shuffle(possible)
    wanted = set().union(*possible) - ({*usual} if {*usual} in possible else set())
    crossings = []
    while wanted:
        best = max(possible, key=lambda each: len(each & wanted))
        wanted -= best
        crossings.append(Crossing(draw.choice(platforms), dict(sorted(best - {*usual}))))
    return crossings
