"""Waits until a lab's daemons are of use, and says which would not start."""

import re
from collections.abc import Callable, Sequence

from crosswind.condor.config import LABEL
from crosswind.condor.node import Node
from crosswind.model.errors import SlowStart, ToolFailed, Unhealthy
from crosswind.model.failures import Failure
from crosswind.waiting import clocks
from crosswind.waiting.waits import PATIENCE, allowed, pool_ticks, stretched

#: How long a failing start is watched before its logs are searched for a crash.
_GRACE = 8.0
#: A collector logs this for a slot that is new to it.
_NEW_SLOT = re.compile(r'Inserting \*\* "< slot\S*@(\S+)')
#: How long it is left unasked while its log names no slot. A build may word the line otherwise.
_UNASKED = 8.0


class _Arrivals:
    """The hosts whose slots a collector lacks. Its log is cheap to read, and a query is not."""

    def __init__(self, manager: Node, awaited: list[Node]) -> None:
        self.manager, self.awaited = manager, awaited
        self._names = {node.fqdn for node in awaited}
        self._older = len(self._logged())
        self._ask_from = clocks.current().monotonic() + _UNASKED

    def _logged(self) -> list[str]:
        return _NEW_SLOT.findall(self.manager.logs.text("CollectorLog"))

    def look(self) -> None:
        new = set(self._logged()[self._older :])
        self.awaited = [node for node in self.awaited if node.fqdn not in new]
        # An older line may be of an ad that is gone, and a host may go by another name.
        unclear = self._older or new - self._names or clocks.current().monotonic() > self._ask_from
        if self.awaited and unclear:
            labels = {ad.get(LABEL) for ad in self.manager.status("-attributes", LABEL)}
            self.awaited = [node for node in self.awaited if node.name not in labels]


def await_collectors(managers: Sequence[Node]) -> None:
    def missing() -> list[tuple[Node, str]]:
        return [(n, "the collector did not start") for n in managers if not _is_up(n, "collector")]

    _await(missing, _patience(managers))


def await_daemons(nodes: Sequence[Node]) -> None:
    """Until each schedd listens and each startd has a slot in its collector."""
    executes = [node for node in nodes if "execute" in node.placement.roles]
    submits = [node for node in nodes if "submit" in node.placement.roles]
    managers = dict.fromkeys(node.manager for node in executes)
    arrivals = [_Arrivals(each, [n for n in executes if n.manager is each]) for each in managers]

    def missing() -> list[tuple[Node, str]]:
        waiting = [node for each in arrivals for node in each.awaited]
        if silent := [node for node in waiting[:3] if not _is_up(node, "startd")]:
            return [(node, "the startd did not start") for node in silent]
        for each in arrivals:
            try:
                each.look()
            except ToolFailed as error:
                return [(each.manager, f"the collector does not answer: {error}")]
        return [
            *((n, "no slot reached the collector") for each in arrivals for n in each.awaited),
            *((n, "the schedd did not start") for n in submits if not _is_up(n, "schedd")),
        ]

    _await(missing, _patience(nodes) + len(nodes))


def _patience(nodes: Sequence[Node]) -> float:
    """A VM may be emulated, and its slowness is not HTCondor's failure."""
    return PATIENCE * max((node.host.slowness for node in nodes), default=1)


def _is_up(node: Node, daemon: str) -> bool:
    return bool(node.address_file(daemon))


def _await(missing: Callable[[], list[tuple[Node, str]]], within: float) -> None:
    next_scan, within = _GRACE, allowed(within)
    for elapsed in pool_ticks(stretched(within)):
        if not (late := missing()):
            return
        node, what = late[0]
        if elapsed > next_scan:
            next_scan = elapsed + _GRACE
            if failures := node.failures():
                raise Unhealthy.of([*failures, Failure("start", f"{node}: {what}", node.name)])
    others = f" (and {len(late) - 1} more)" if len(late) > 1 else ""
    text = f"{node}{others}: {what} in {within:g} s; its master: {node.last_words()}"
    raise SlowStart(text, host=node.name)
