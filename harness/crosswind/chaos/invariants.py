"""Judges a history. docs/chaos.md states each invariant and what it excuses."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

from crosswind.chaos import job_invariants, pool_invariants
from crosswind.chaos.history import FAULT_OVER, Breach, History
from crosswind.faults.fault import Fault
from crosswind.faults.kinds import Kind, UnknownKind
from crosswind.model.errors import UsageError
from crosswind.model.history import Event, load_history

INVARIANTS = (
    job_invariants.none_lost,
    job_invariants.each_ends_once,
    job_invariants.outputs_are_right,
    job_invariants.one_copy_at_a_time,
    job_invariants.no_needless_restart,
    job_invariants.none_held,
    pool_invariants.idle_claims_expire,
    pool_invariants.resources_add_up,
    pool_invariants.transitions_are_legal,
    pool_invariants.no_unplanned_exit,
    pool_invariants.comes_to_rest,
)


class Invariant(Kind):
    """One of a user's own. It judges the plans that list its kind under `invariants`."""

    noun = "invariant"
    kinds: ClassVar[dict[str, Any]] = {}

    def check(self, history: History) -> Iterable[Breach]:
        raise NotImplementedError


def judge(events: Iterable[Event]) -> list[Breach]:
    """Oldest first. A history that ends early is judged on all but what healing must bring."""
    history = History(events)
    own = [Invariant.named(kind)().check for kind in history.begin.detail.get("invariants", ())]
    breaches = [each for check in (*INVARIANTS, *own) for each in check(history)]
    return sorted(breaches, key=lambda breach: breach.time)


def by_signature(breaches: Iterable[Breach]) -> dict[str, list[Breach]]:
    groups: dict[str, list[Breach]] = {}
    for breach in breaches:
        groups.setdefault(breach.signature, []).append(breach)
    return groups


def judge_file(path: Path) -> tuple[list[Breach], list[str]]:
    """The breaches in a saved history, and the reasons for which it is incomplete."""
    events = load_history(path)
    if sum(event.kind == "begin" for event in events) != 1:
        raise UsageError(f"{path}: not the history of a plan; give one from sweep, chaos or replay")
    try:
        for event in events:
            if event.kind == FAULT_OVER:
                Fault.named(event.detail[FAULT_OVER]["kind"])
        history = History(events)
        early = ["it ends before the pool was healed, so its recovery is not judged"]
        return judge(events), history.unproven() if history.rest else early
    except UnknownKind as error:
        raise UsageError(f"{path}: {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        problem = " ".join(repr(error).split())[:200]
        raise UsageError(
            f"{path}: an event is damaged ({problem}); give the file as saved"
        ) from None
