"""Counts a run's tests by suite, platform and outcome: the table that every report opens with."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from crosswind.model.platforms import PLATFORMS
from crosswind.model.results import Result, Run
from crosswind.model.suites import SUITES
from crosswind.model.test_ids import current_id
from crosswind.model.verdict import worst

#: The worst first.
LABELS = ("failed", "error", "not run", "changed", "known", "passed")
#: The areas of the catalogue that are not spelt as their suites are.
_AREAS = {
    "MATCH": "matching",
    "ACT": "activate",
    "FLOCK": "flocking",
    "NET": "network",
    "LIFE": "lifecycle",
    "UPG": "upgrade",
}


@dataclass(frozen=True)
class Tested:
    """One test on one platform, or a requirement for which the run had no test."""

    #: The worst of its results, of which it has one for each requirement.
    result: Result
    requirements: list[str]

    @property
    def applies(self) -> bool:
        return self.result.required or self.result.outcome != "not-run"


@dataclass(frozen=True)
class Table:
    platforms: list[str]
    #: Each suite with its `counts` for each platform, and last the sums if there are several.
    rows: list[tuple[str, list[dict[str, int]]]]


def label(result: Result | None) -> str:
    if result is None:
        return "not run"
    if result.outcome == "failed" and not result.required:
        return "changed"
    return result.outcome.replace("-", " ")


def natural(requirement: str) -> tuple[str, int, str]:
    """Sorts DEF-999 before DEF-1000."""
    area, _, number = requirement.partition("-")
    return area, len(number), number


def suite_of(result: Result) -> str:
    """A user's test need not have a suite's marker, and earlier releases recorded none."""
    if result.suite:
        return result.suite
    file = PurePath(current_id(result.test).partition("::")[0])
    if file.parent.name in SUITES:
        return file.parent.name
    area, numbered, _ = result.requirement.partition("-")
    return _AREAS.get(area, area.lower()) if numbered else file.name


def tests_of(run: Run) -> list[Tested]:
    results: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in run.results:
        results[result.test or result.requirement, result.platform].append(result)
    return [Tested(worst(own), [each.requirement for each in own]) for own in results.values()]


def counts(tests: Iterable[Tested]) -> dict[str, int]:
    """Of the tests that apply, by label, the worst first."""
    found = Counter(label(each.result) for each in tests if each.applies)
    return {name: found[name] for name in LABELS if found[name]}


def table(run: Run) -> Table:
    tests = tests_of(run)
    platforms = list(dict.fromkeys([*PLATFORMS, *(each.result.platform for each in tests)]))
    suites: dict[str, list[Tested]] = {name: [] for name in SUITES}
    for test in tests:
        suites.setdefault(suite_of(test.result), []).append(test)
    named = [(name, own) for name, own in suites.items() if own]
    rows = [
        (name, [counts(each for each in own if each.result.platform == p) for p in platforms])
        for name, own in named + [("all suites", tests)] * (len(named) > 1)
    ]
    return Table(platforms, rows)


def phrases(cell: dict[str, int]) -> list[tuple[str, str]]:
    """Each part of a cell in words, with the label that colours it."""
    told = [
        (f"{number} {name}{'s' * (name == 'error' and number > 1)}", name)
        for name, number in cell.items()
    ]
    return told or [("not run", "")]
