"""What a trial made the pool do, in words that are the same in every lab."""

from collections import defaultdict
from collections.abc import Iterable

from crosswind.condor.events import ROUTINE
from crosswind.model.history import Event

_ROUTINE = {each.name for each in ROUTINE}


def transitions(events: Iterable[Event], *, in_a_row: int = 1) -> set[str]:
    """Each change of a slot's state or activity, and each step from one event of a job to the next.

    With `in_a_row`, each sequence of that many which one slot or one job went through.
    """
    found = set()
    for (noun, *_), states in _courses(events):
        runs = zip(*(states[start:] for start in range(in_a_row + 1)), strict=False)
        found |= {f"{noun} {' -> '.join(run)}" for run in runs}
    return found


def _courses(events: Iterable[Event]) -> list[tuple[tuple[str, ...], list[str]]]:
    """The states of each job, and of each slot for as long as its startd knew it."""
    ended = []
    courses: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for event in events:
        detail = event.detail
        if event.kind == "job" and detail["event"] not in _ROUTINE:
            courses["job", detail["job"]].append(detail["event"])
        elif event.kind == "slot":
            key = ("slot", event.host, detail["slot"])
            if courses[key][-1:] != [detail["old"]]:
                ended.append((key, courses[key]))
                courses[key] = [detail["old"]]
            courses[key].append(detail["new"])
    return [*ended, *courses.items()]
