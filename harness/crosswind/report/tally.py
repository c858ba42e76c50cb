"""The tables that every report opens with: tests by suite or variant, platform and outcome."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from crosswind.model.platforms import PLATFORMS
from crosswind.model.results import Result, Run
from crosswind.model.suites import SUITES
from crosswind.model.test_ids import current_id
from crosswind.model.variants import name_of, rank
from crosswind.model.verdict import worst
from crosswind.report.wording import where

#: The worst first.
LABELS = ("failed", "error", "not run", "changed", "known", "passed")
DEFAULT_VARIANT = "default"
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
    """One run of a test, or a requirement for which the run had no test."""

    #: The worst of its results, of which it has one for each requirement.
    result: Result
    requirements: list[str]

    @property
    def applies(self) -> bool:
        return self.result.required or self.result.outcome != "not-run"


@dataclass(frozen=True)
class Table:
    #: What a row stands for.
    heading: str
    platforms: list[str]
    #: Each row's name, with its `counts` for each platform. None where no test was owed.
    rows: list[tuple[str, list[dict[str, int] | None]]]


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
        results[result.test or result.requirement, where(result)].append(result)
    return [Tested(worst(own), [each.requirement for each in own]) for own in results.values()]


def counts(tests: Iterable[Tested]) -> dict[str, int]:
    """Of the tests that apply, by label, the worst first."""
    found = Counter(label(each.result) for each in tests if each.applies)
    return {name: found[name] for name in LABELS if found[name]}


def tables(run: Run) -> list[Table]:
    """By suite, and then by variant if the run had several."""
    tests = tests_of(run)
    platforms = list(dict.fromkeys([*PLATFORMS, *(each.result.platform for each in tests)]))
    made = [_by_suite(run, tests, platforms), _by_variant(run, tests, platforms)]
    return made if len(made[1].rows) > 1 else made[:1]


def _on(platform: str, tests: Iterable[Tested]) -> list[Tested]:
    return [each for each in tests if each.result.platform == platform]


def _by_suite(run: Run, tests: list[Tested], platforms: list[str]) -> Table:
    def cell(own: list[Tested], platform: str) -> dict[str, int] | None:
        spared = all(run.spares(name, platform) for each in own for name in each.requirements)
        return counts(_on(platform, own)) or (None if spared else {})

    suites: dict[str, list[Tested]] = {name: [] for name in SUITES}
    for test in tests:
        suites.setdefault(suite_of(test.result), []).append(test)
    named = [(name, own) for name, own in suites.items() if own]
    named += [("all suites", tests)] * (len(named) > 1)
    return Table("suite", platforms, [(n, [cell(own, p) for p in platforms]) for n, own in named])


def _by_variant(run: Run, tests: list[Tested], platforms: list[str]) -> Table:
    """A profile gives a further variant to one platform, and leaves no gap on the others."""

    def cell(name: str, platform: str) -> dict[str, int] | None:
        own = _on(platform, variants[name])
        return counts(own) if own or name == name_of(run.variant) else None

    variants: dict[str, list[Tested]] = defaultdict(list)
    for test in tests:
        variants[name_of(test.result.variant)].append(test)
    rows = [
        (name or DEFAULT_VARIANT, [cell(name, each) for each in platforms])
        for name in sorted(variants, key=rank)
    ]
    return Table("variant", platforms, rows)


def phrases(cell: dict[str, int] | None) -> list[tuple[str, str]]:
    """Each part of a cell in words, with the label that colours it."""
    if cell is None:
        return [("-", "")]
    told = [
        (f"{number} {name}{'s' * (name == 'error' and number > 1)}", name)
        for name, number in cell.items()
    ]
    return told or [("not run", "")]
