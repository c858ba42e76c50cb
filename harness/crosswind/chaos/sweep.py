"""From a scenario's history to its protocol steps, and from a step to a plan that breaks it."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from crosswind.chaos.history import History
from crosswind.chaos.plan import Plan
from crosswind.chaos.scenarios import Scenario
from crosswind.chaos.schedule import Daemon, ScheduledFault
from crosswind.model import files
from crosswind.model.errors import UsageError
from crosswind.model.history import Event

#: Longer than the 20 s after which most of HTCondor's calls give up.
_STALL = 22
_DAEMON_OF: dict[str, Daemon] = {"manager": "collector", "submit": "schedd", "execute": "startd"}
_SHADOWS = ("ACTIVATE_CLAIM", "DEACTIVATE_CLAIM", "REACTIVATE_CLAIM", "CA_CMD")


@dataclass(frozen=True)
class Step:
    """One connection of a scenario. `host` sends the command, even on a reversed connection."""

    command: str
    host: str
    peer: str
    #: Among those of this command on this link. 0 for one that is open before the scenario begins.
    nth: int
    caller: Daemon
    callee: Daemon
    reverse: bool
    #: Bytes from `host` and from `peer`.
    sent: int
    received: int
    #: Whether it stays open beside a running job, and whether it outlives the job.
    lasts: bool
    outlives: bool

    def __str__(self) -> str:
        which = "" if self.nth == 1 else f" no. {self.nth}" if self.nth else " (standing)"
        return f"{self.command}{which} {self.host} -> {self.peer}"


def load_steps(path: Path) -> list[Step]:
    rows = files.parse(files.read_text(path), json.loads, path, "JSON")
    try:
        return TypeAdapter(list[Step]).validate_python(rows)
    except ValueError:
        raise UsageError(f"{path}: not a list of the sweep's steps; delete it") from None


def steps_of(events: Iterable[Event], roles: Mapping[str, str], differs_after: str) -> list[Step]:
    """In the order in which they were opened. `roles` has each host's role."""
    history = History(events)
    counts: Counter[tuple[str, str, str]] = Counter()
    steps, differs = [], not differs_after
    for event in history.of("connection"):
        seen = event.detail
        standing = event.time < history.begin.time
        if seen["protocol"] != "tcp" or seen["command"] is None or (standing and seen["ended"]):
            continue
        # A master's updates keep their own time, and a call that nobody answered is no step.
        if seen["name"] == "UPDATE_MASTER_AD" or not seen["received"]:
            continue
        command = seen["name"].removeprefix("command ")
        host, peer = (seen["source"], seen["target"])[:: -1 if seen["reverse"] else 1]
        counts[command, host, peer] += not standing
        nth = 0 if standing else counts[command, host, peer]
        if differs or command == "CCB_REGISTER":
            steps.append(_step(command, host, peer, nth, seen, roles))
        differs = differs or command == differs_after
    return list({str(step): step for step in steps}.values())


def _step(
    command: str, host: str, peer: str, nth: int, seen: Mapping[str, Any], roles: Mapping[str, str]
) -> Step:
    caller, callee = _DAEMON_OF[roles[host]], _DAEMON_OF[roles[peer]]
    to_starter = command == "CA_CMD" and not seen["endpoint"].startswith("startd")
    if command.startswith("FILETRANS"):
        caller, callee = "starter", "shadow"
    elif command.startswith(_SHADOWS):
        caller, callee = "shadow", "starter" if to_starter else "startd"
    elif command == "NEGOTIATE":
        caller = "negotiator"
    sent, received = (seen["sent"], seen["received"])[:: -1 if seen["reverse"] else 1]
    outlives = seen["ended"] is None
    lasts = outlives or command == "ACTIVATE_CLAIM" or to_starter
    return Step(
        command, host, peer, nth, caller, callee, seen["reverse"], sent, received, lasts, outlives
    )


def fault_at(step: Step, kind: str) -> ScheduledFault | None:
    """None where that kind of fault cannot be aimed at the step."""
    aim: dict[str, Any] = {"kind": kind, "host": step.host, "peer": step.peer, "nth": step.nth}
    aim.update(command=step.command, reverse=step.reverse)
    if kind == "reset_open":
        return ScheduledFault(**aim, when_running=True, seconds=3) if step.lasts else None
    if not step.nth:
        return None
    match kind:
        case "lose_reply" if step.command.startswith(("UPDATE_", "INVALIDATE_")):
            return None
        case "stall":
            aim["seconds"] = _STALL
        case "cut":
            # Past the handshake, and short of what another run might not send.
            most = max(step.sent, step.received)
            aim.update(amount=most // (3 if step.outlives else 2), replies=most > step.sent)
        case "kill_caller":
            aim["daemon"] = step.caller
        case "kill_callee":
            aim["daemon"] = step.callee
    return ScheduledFault(**aim)


def point(name: str, scenario: Scenario, fault: ScheduledFault) -> Plan:
    return scenario.plan.changed(name=f"{name}: {fault}", faults=[*scenario.plan.faults, fault])


def recovery(events: Iterable[Event], fault: ScheduledFault) -> float | None:
    """Seconds from the fault's hit until the pool was at rest, with every job done."""
    history = History(events)
    began = [hit.began for hit in history.hits if hit.fault == fault]
    return round(history.rest.time - began[0], 1) if began and history.rest else None
