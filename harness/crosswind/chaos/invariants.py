"""Judges a history. docs/chaos.md states each invariant and what it excuses."""

from collections.abc import Iterable
from pathlib import Path

from crosswind.chaos import job_invariants, pool_invariants
from crosswind.chaos.story import Breach, Story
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


def judge(history: Iterable[Event]) -> list[Breach]:
    """Oldest first. A history that ends early is judged on all but what healing must bring."""
    story = Story(history)
    return sorted((each for check in INVARIANTS for each in check(story)), key=lambda b: b.time)


def by_signature(breaches: Iterable[Breach]) -> dict[str, list[Breach]]:
    groups: dict[str, list[Breach]] = {}
    for breach in breaches:
        groups.setdefault(breach.signature, []).append(breach)
    return groups


def judge_file(path: Path) -> tuple[list[Breach], bool]:
    """The breaches in a saved history, and whether it reaches the last survey."""
    history = load_history(path)
    if sum(event.kind == "begin" for event in history) != 1:
        raise UsageError(f"{path}: not the history of a plan; give one from sweep, chaos or replay")
    try:
        return judge(history), any(event.kind == "rest" for event in history)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        problem = " ".join(repr(error).split())[:200]
        raise UsageError(
            f"{path}: an event is damaged ({problem}); give the file as saved"
        ) from None
