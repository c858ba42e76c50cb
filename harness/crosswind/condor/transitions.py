"""The slot state machine, read from the StartLog: the collector misses brief states."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from crosswind.condor.logs import LogLine

_CHANGE = re.compile(
    r"(?:(slot\S*): )?Changing (state and activity|state|activity): (\S+) -> (\S+)"
)

#: The manual's diagram, and the moves that only the source has: Owner to Claimed, and the two
#: internal states in which a slot ends.
_STATES = {
    "Owner": {"Unclaimed", "Drained", "Claimed"},
    "Unclaimed": {"Owner", "Claimed", "Matched", "Backfill", "Drained"},
    "Matched": {"Owner", "Claimed"},
    "Claimed": {"Preempting"},
    "Preempting": {"Owner", "Claimed"},
    "Backfill": {"Owner", "Claimed", "Matched"},
    "Drained": {"Owner"},
}
_ENDS = {"Delete", "Shutdown"}
_ACTIVITIES = {
    "Idle": {"Benchmarking", "Busy", "Retiring"},
    "Benchmarking": {"Idle"},
    "Busy": {"Idle", "Retiring", "Suspended", "Cleaning", "Killing"},
    "Suspended": {"Busy", "Retiring", "Cleaning", "Idle"},
    "Retiring": {"Busy", "Suspended", "Cleaning", "Idle"},
    "Cleaning": {"Idle"},
    "Vacating": {"Killing"},
    "Killing": {"Idle"},
}


@dataclass(frozen=True)
class Transition:
    time: float
    slot: str
    #: Each is "State/Activity".
    old: str
    new: str

    @property
    def is_legal(self) -> bool:
        (state, activity), (new_state, new_activity) = self.old.split("/"), self.new.split("/")
        if state == new_state:
            return new_activity in _ACTIVITIES.get(activity, ())
        # A claim whose acceptance cannot be sent is undone at once: accept_request_claim.
        if (self.old, new_state) == ("Claimed/Idle", "Owner"):
            return True
        return new_state in _STATES.get(state, set()) | _ENDS

    def __repr__(self) -> str:
        return f"{self.slot} {self.old} -> {self.new}"


def parse_transitions(lines: Iterable[LogLine]) -> list[Transition]:
    """A line names only what changed, so the rest is carried over from the slot's last one."""
    transitions = []
    last: dict[tuple[int, str], str] = {}
    for line in lines:
        if change := _CHANGE.search(line.text):
            slot, what, old, new = change[1] or "slot1", change[2], change[3], change[4]
            state, activity = last.get((line.pid, slot), "Owner/Idle").split("/")
            if what == "state":
                old, new = f"{old}/{activity}", f"{new}/{activity}"
            elif what == "activity":
                old, new = f"{state}/{old}", f"{state}/{new}"
            last[line.pid, slot] = "Owner/Idle" if new.split("/")[0] in _ENDS else new
            transitions.append(Transition(line.time, slot, old, new))
    return transitions
