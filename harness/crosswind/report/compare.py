"""What changed between two runs. Pure: `compare_views` words it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from crosswind.model.results import Result, Run, Verdict
from crosswind.model.test_ids import current_id, usual_id
from crosswind.model.verdict import Cell, cell_of, worst
from crosswind.report.conditions import differences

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
    new: Result | None
    #: The new result, or the old one where the new run lacks it.
    latest: Result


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
        runs = {"old": self.old, "new": self.new}
        problems = [f"the {side} run: {p}" for side, run in runs.items() for p in run.problems]
        if self.old.shard != self.new.shard:
            problems += [
                f"the {side} run is only shard {run.shard.index}/{run.shard.count}; merge it first"
                for side, run in runs.items()
                if run.shard
            ]
        if not self.compared:
            problems.append("the runs have no result in common")
        shared = [each.latest for each in self.of(Kind.STILL_FAILING) if each.latest.required]
        broken = {each.platform for each in shared if each.outcome == "failed"}
        broken -= {each.platform for each in self.old.results if each.outcome == "passed"}
        return problems + [
            f"no test passed in the old run on {platform}, so its failures excuse nothing"
            for platform in sorted(broken)
        ]

    @property
    def cautions(self) -> list[str]:
        """What weakens the comparison without deciding it."""
        return [f"the runs used different {name}" for name in differences(self.old, self.new)]

    @property
    def verdict(self) -> Verdict:
        if self.of(Kind.REGRESSION):
            return "fail"
        return "incomplete" if self.problems or self.of(Kind.UNDECIDED) else "pass"


def compare(old: Run, new: Run) -> Comparison:
    pairs = [
        (before, after)
        for before, after in _pairs(old.results, new.results)
        if after or not (before and _is_let_off(before, old, new))
    ]
    changes: list[Change] = []
    timed: set[str] = set()
    for before, after in pairs:
        if not (latest := after or before) or (kind := _kind(before, after)) is None:
            continue
        if kind in (Kind.SLOWER, Kind.FASTER):
            # A test of several requirements has several results, but one duration.
            if latest.test in timed:
                continue
            timed.add(latest.test)
        changes.append(Change(kind, before, after, latest))
    answered = [(_answered(before), _answered(after)) for before, after in pairs]
    counts = (answered.count(each) for each in ((True, True), (True, False), (False, True)))
    return Comparison(old, new, changes, *counts)


def _is_let_off(result: Result, old: Run, new: Run) -> bool:
    """Whether the new run, which lacks this result of the old one, never owed it."""
    further = usual_id(result.test) != result.test
    if further and old.variant != new.variant:
        return True
    return not further and new.spares(result.requirement, result.platform)


def _answered(result: Result | None) -> bool:
    return result is not None and result.outcome in ("passed", *_FAILING)


def _pairs(
    old: Sequence[Result], new: Sequence[Result]
) -> Iterator[tuple[Result | None, Result | None]]:
    """Test by test, so that a cell's old failure cannot hide a new one beside it."""
    sides: dict[Cell, tuple[dict[str, Result], ...]] = defaultdict(lambda: ({}, {}))
    for side, results in enumerate((_in_new_cells(old, new), [(cell_of(r), r) for r in new])):
        for cell, result in results:
            tests, test = sides[cell][side], _test(result)
            tests[test] = worst([tests.get(test, result), result])
    for _, (before, after) in sorted(sides.items()):
        if 0 < len(before) <= len(after) and not before.keys() & after.keys():
            # The tests were renamed, but the requirement is the same.
            yield worst(before.values()), worst(after.values())
        else:
            yield from ((before.get(test), after.get(test)) for test in sorted(before | after))


def _test(result: Result) -> str:
    return current_id(result.repeat_of or result.test)


def _in_new_cells(old: Sequence[Result], new: Sequence[Result]) -> Iterator[tuple[Cell, Result]]:
    """A test keeps its id when an option or a marker changes its variant, and is followed there."""
    before, after = _cells_by_test(old), _cells_by_test(new)
    for result in old:
        key = result.requirement, result.platform, _test(result)
        alone = len(before[key]) == len(after[key]) == 1
        yield min(after[key]) if alone else cell_of(result), result


def _cells_by_test(results: Sequence[Result]) -> dict[tuple[str, str, str], set[Cell]]:
    found = defaultdict(set)
    for result in results:
        found[result.requirement, result.platform, _test(result)].add(cell_of(result))
    return found


def _kind(old: Result | None, new: Result | None) -> Kind | None:
    if new is None:
        return Kind.UNDECIDED if old and old.required and _answered(old) else None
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
        # Records of the first release do not say of what kind a failure was.
        worse |= bool(old.failures and new.outcome == "failed" and _deaths(new) - _deaths(old))
        if new.required and worse:
            return Kind.REGRESSION
        # A failure in one variant does not excuse a failure in another.
        unexcused = new.required and new.outcome == "failed" and old.variant != new.variant
        return Kind.UNDECIDED if unexcused else Kind.STILL_FAILING
    failing = old if old.outcome in _FAILING else new
    if not failing.required:
        return Kind.OBSERVED
    if failing.outcome == "known" and old.intermittent and new.intermittent:
        return Kind.INTERMITTENT
    return Kind.FIX if failing is old else Kind.REGRESSION


def _deaths(result: Result) -> set[str]:
    return {each.daemon for each in result.failures if each.kind in ("crash", "sanitizer")}


def _timing(old: float, new: float) -> Kind | None:
    short, long = sorted((old, new))
    if long - short < TIMING_SECONDS or long < short * TIMING_FACTOR:
        return None
    return Kind.SLOWER if new > old else Kind.FASTER
