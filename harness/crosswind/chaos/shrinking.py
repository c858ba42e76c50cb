"""Cuts a failing plan down to the fewest faults and jobs that still fail."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from crosswind.chaos.plan import Plan, Step
from crosswind.chaos.schedule import ScheduledFault

T = TypeVar("T")

#: The first of these plans that still fails, or None. It may try several at once.
FirstFailing = Callable[[Sequence[Plan]], Plan | None]

#: A pool that has just started needs this long to get its first job running.
_WARM_UP = 2
_LISTS = ("faults", "workloads", "jobs")


def shrink(plan: Plan, first_failing: FirstFailing, hints: Sequence[Plan] = ()) -> Plan:
    """Without any one of its faults or jobs, the result did not fail. `hints` are tried first."""

    def attempt(candidates: Sequence[Plan]) -> bool:
        nonlocal plan
        fresh = [each for each in candidates if each != plan and (each.jobs or each.workloads)]
        found = first_failing(fresh) if fresh else None
        plan = found or plan
        return found is not None

    attempt(hints)
    for key in _LISTS:
        pieces = 2
        while steps := getattr(plan, key):
            pieces = min(pieces, len(steps))
            if attempt([plan.changed(**{key: kept}) for kept in _subsets(steps, pieces)]):
                pieces = max(2, pieces - 1) if len(getattr(plan, key)) > len(steps) / 2 else 2
            elif pieces == len(steps):
                break
            else:
                pieces *= 2
        attempt([_earlier(plan)])
    attempt([plan.changed(jobs=[each.model_copy(update={"count": 1}) for each in plan.jobs])])
    return plan


def _subsets(steps: list[T], pieces: int) -> Iterator[list[T]]:
    """Delta debugging: each piece alone, and then all but each piece."""
    edges = [len(steps) * number // pieces for number in range(pieces + 1)]
    spans = [slice(edges[number], edges[number + 1]) for number in range(pieces)]
    if pieces > 1:
        yield from (steps[span] for span in spans)
    if pieces != 2:
        yield from (steps[: span.start] + steps[span.stop :] for span in spans)


def _earlier(plan: Plan) -> Plan:
    """Without the idle time before its first step."""
    steps: list[Step] = [*plan.jobs, *plan.faults, *plan.workloads]
    idle = min(step.at for step in steps)
    if idle <= _WARM_UP:
        return plan

    def moved(key: str) -> list[Step]:
        return [e.model_copy(update={"at": round(e.at - idle, 1)}) for e in getattr(plan, key)]

    return plan.changed(**{key: moved(key) for key in _LISTS})


def hints_from(plan: Plan, failed_at: float, hit: Sequence[ScheduledFault]) -> list[Plan]:
    """What comes after a failure cannot have caused it, nor can a fault that hit nothing."""
    jobs = [each for each in plan.jobs if each.at <= failed_at]
    faults = [each for each in plan.faults if each.at <= failed_at and each in hit]
    return [plan.changed(jobs=jobs, faults=faults)]
