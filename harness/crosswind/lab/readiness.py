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
#: How long a collector's log decides when it is asked. A build may word it otherwise.
_HINTED = 8.0
_NEW_SLOT = re.compile(r"Inserting \*\* \"< slot")


class _Asking:
    """Spares a collector the queries that its log shows to be early."""

    def __init__(self) -> None:
        self._began = clocks.current().monotonic()
        #: For each manager, how many slots its log had named at the last query.
        self._slots: dict[Node, int] = {}

    def is_due(self, manager: Node) -> bool:
        before = self._slots.get(manager, 0)
        self._slots[manager] = len(_NEW_SLOT.findall(manager.logs.text("CollectorLog")))
        return self._slots[manager] > before or clocks.current().monotonic() > self._began + _HINTED


def await_collectors(managers: Sequence[Node]) -> None:
    def missing() -> list[tuple[Node, str]]:
        return [(n, "the collector did not start") for n in managers if not _is_up(n, "collector")]

    _await(missing, _patience(managers))


def await_daemons(nodes: Sequence[Node]) -> None:
    """Until each schedd listens and each startd has a slot in its collector."""
    executes = [node for node in nodes if "execute" in node.placement.roles]
    submits = [node for node in nodes if "submit" in node.placement.roles]
    advertised: set[str] = set()
    asking = _Asking()

    def missing() -> list[tuple[Node, str]]:
        waiting = [node for node in executes if node.name not in advertised]
        # Files are cheap to look at, and a query is a process.
        if silent := [node for node in waiting[:3] if not _is_up(node, "startd")]:
            return [(node, "the startd did not start") for node in silent]
        for manager in filter(asking.is_due, dict.fromkeys(node.manager for node in waiting)):
            try:
                advertised.update(ad.get(LABEL, "") for ad in manager.status("-attributes", LABEL))
            except ToolFailed as error:
                return [(manager, f"the collector does not answer: {error}")]
        return [
            *((n, "no slot reached the collector") for n in waiting if n.name not in advertised),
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
