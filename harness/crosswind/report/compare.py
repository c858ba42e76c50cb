"""What changed between two runs. Pure: `compare_views` words it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from crosswind.model.results import Result, Run, Verdict
from crosswind.model.verdict import Cell, cells

#: A test's time has changed if it moved by both this factor and this many seconds.
TIMING_FACTOR = 2
TIMING_SECONDS = 5

_FAILING = ("failed", "known")


class Kind(Enum):
    """In the order in which they are shown."""

    REGRESSION = "Regressions"
    #: The new run has no answer, or it fails and the old run has no answer.
    UNDECIDED = "Could not be compared"
    FIX = "Fixes"
    OBSERVED = "Changes in merely observed behaviour"
    STILL_FAILING = "Failing in both"
    INTERMITTENT = "Known races that struck in one run"
    NEWLY_KNOWN = "Known issues that the old run did not test"
    SLOWER = "Slower"
    FASTER = "Faster"


@dataclass(frozen=True)
class Change:
    kind: Kind
    old: Result | None
    new: Result


@dataclass(frozen=True)
class Comparison:
    old: Run
    new: Run
    changes: list[Change]
    #: How many results passed or failed in both runs, in the old alone, and in the new alone.
    compared: int
    only_old: int
    only_new: int

    def of(self, kind: Kind) -> list[Change]:
        return [change for change in self.changes if change.kind is kind]

    @property
    def problems(self) -> list[str]:
        """Why a comparison with no regression still proves too little."""
        problems = [f"the new run: {problem}" for problem in self.new.problems]
        if not self.compared:
            problems.append("the runs have no result in common")
        return problems

    @property
    def cautions(self) -> list[str]:
        """What weakens the comparison without deciding it."""
        aspects = {
            "runtimes": (self.old.runtime, self.new.runtime),
            "site configuration": (self.old.config_sha256, self.new.config_sha256),
            "versions of Crosswind": (self.old.crosswind, self.new.crosswind),
        }
        cautions = [f"the runs used different {name}" for name, (a, b) in aspects.items() if a != b]
        if not any(result.outcome == "passed" for result in self.old.results):
            cautions.append("no test passed in the old run, so none could regress")
        return cautions

    @property
    def verdict(self) -> Verdict:
        if self.of(Kind.REGRESSION):
            return "fail"
        return "incomplete" if self.problems or self.of(Kind.UNDECIDED) else "pass"


def compare(old: Run, new: Run) -> Comparison:
    pairs = list(_pairs(old.results, new.results))
    changes: list[Change] = []
    timed: set[str] = set()
    for before, after in pairs:
        if after is None or (kind := _kind(before, after)) is None:
            continue
        if kind in (Kind.SLOWER, Kind.FASTER):
            # A test of several requirements has several results, but one duration.
            if after.test in timed:
                continue
            timed.add(after.test)
        changes.append(Change(kind, before, after))
    answered = [(_answered(before), _answered(after)) for before, after in pairs]
    counts = (answered.count(each) for each in ((True, True), (True, False), (False, True)))
    return Comparison(old, new, changes, *counts)


def _answered(result: Result | None) -> bool:
    return result is not None and result.outcome in ("passed", *_FAILING)


def _pairs(
    old: Sequence[Result], new: Sequence[Result]
) -> Iterator[tuple[Result | None, Result | None]]:
    """Test by test, so that a cell's old failure cannot hide a new one beside it."""
    sides: dict[Cell, tuple[dict[str, Result], ...]] = defaultdict(lambda: ({}, {}))
    for side, results in enumerate((old, new)):
        for result in results:
            sides[result.requirement, result.platform][side][result.test] = result
    for cell, (before, after) in sorted(sides.items()):
        if before and after and not before.keys() & after.keys():
            # The tests were renamed, but the requirement is the same.
            yield cells(before.values())[cell], cells(after.values())[cell]
        else:
            yield from ((before.get(test), after.get(test)) for test in sorted(before | after))


def _kind(old: Result | None, new: Result) -> Kind | None:
    if not _answered(new):
        return Kind.UNDECIDED if new.required else None
    if old is None or not _answered(old):
        if new.outcome == "failed":
            return Kind.UNDECIDED if new.required else Kind.OBSERVED
        return Kind.NEWLY_KNOWN if new.outcome == "known" else None
    if old.outcome == new.outcome == "passed":
        return _timing(old.seconds, new.seconds)
    if old.outcome in _FAILING and new.outcome in _FAILING:
        # A daemon's crash counts even in an observed row, where the old failure did not.
        worse = not old.required or (old.outcome, new.outcome) == ("known", "failed")
        return Kind.REGRESSION if new.required and worse else Kind.STILL_FAILING
    failing = old if old.outcome in _FAILING else new
    if not failing.required:
        return Kind.OBSERVED
    if failing.outcome == "known" and old.intermittent and new.intermittent:
        return Kind.INTERMITTENT
    return Kind.FIX if failing is old else Kind.REGRESSION


def _timing(old: float, new: float) -> Kind | None:
    short, long = sorted((old, new))
    if long - short < TIMING_SECONDS or long < short * TIMING_FACTOR:
        return None
    return Kind.SLOWER if new > old else Kind.FASTER
