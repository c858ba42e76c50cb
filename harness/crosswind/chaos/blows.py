"""Carries out one fault of a plan. Every wait is a `yield`, so that many share one thread."""

import contextlib
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor
from typing import Any

from crosswind.chaos.plan import Blow
from crosswind.condor.node import Node
from crosswind.fabric.commands import Commands
from crosswind.faults.fault import Fault
from crosswind.faults.faults import Faults
from crosswind.faults.streams import Aiming
from crosswind.model.errors import FaultMissed, HarnessError

#: How long `reset_open` waits for the one connection that it is aimed at.
_CONNECTION_WAIT = 45


class Strike:
    """A blow under way. It leaves a "blow" event when it is over, whether or not it hit."""

    def __init__(
        self, blow: Blow, faults: Faults, running: Callable[[], int], background: Executor
    ) -> None:
        self.blow = blow
        self.hits = 0
        #: Whether it is still waiting for its moment, which may never come.
        self.waiting = True
        self._faults = faults
        self._lab = faults.lab
        self._running = running
        self._background = background
        self._armed = self._began = time.time()
        self._command: Commands = int(blow.command) if blow.command.isdecimal() else blow.command
        self._command = self._command or ()

    def steps(self) -> Generator[None, None, None]:
        blow = self.blow
        try:
            while blow.when_running and not self._running():
                yield
            self._began = time.time()
            if blow.kind == "reset_open":
                yield from self._reset_open()
            elif blow.kind == "vacate":
                yield from self._vacate()
            elif fault := self._apply():
                yield from self._hold(fault)
        finally:
            detail = {"blow": blow.model_dump(exclude_defaults=True), "hits": self.hits}
            self._lab.note("blow", blow.host, str(blow), began=self._began, **detail)

    def _last(self) -> Iterator[None]:
        self.waiting = False
        end = time.monotonic() + self.blow.seconds
        while time.monotonic() < end:
            yield

    def _hold(self, fault: Fault) -> Iterator[None]:
        blow = self.blow
        kills = blow.kind in ("kill_caller", "kill_callee")
        try:
            if blow.nth or kills:
                while not fault.hits():
                    # The last moment at which it is known not to have hit.
                    self._began = time.time()
                    yield
            if kills:
                # The stall holds the step back, so the daemon dies exactly there.
                self.hits = int(bool(self._on_daemon(self._faults.kill)))
                fault.heal()
            yield from self._last()
        finally:
            self.hits = self.hits if kills else fault.hits()
        fault.heal()

    def _apply(self) -> Fault | None:
        """None where there is nothing to apply it to."""
        blow, faults = self.blow, self._faults
        host = self._lab[blow.host]
        match blow.kind:
            case "kill":
                return self._on_daemon(faults.kill)
            case "freeze":
                return self._on_daemon(faults.freeze)
            case "power_off":
                return faults.power_off(host) if host.started else None
            case "dns_failing":
                return faults.dns_failing(seen_by=host)
            case "partition":
                return faults.partition(host, self._lab[blow.peer])
            case "loss":
                return faults.loss(host, self._lab[blow.peer], percent=blow.amount)
            case "block":
                how: Any = "refuse" if blow.replies else "drop"
                return faults.block(host, self._lab[blow.peer], how=how)
        return self._aim(host, self._lab[blow.peer])

    def _aim(self, host: Node, peer: Node) -> Fault:
        blow, faults = self.blow, self._faults
        aiming = Aiming(at=self._command, reverse=blow.reverse)
        if blow.nth:
            aiming.update({"nth": blow.nth, "times": 1})
        match blow.kind:
            case "reset":
                return faults.reset(host, peer, **aiming)
            case "lose_reply":
                return faults.lose_reply(host, peer, **aiming)
            case "cut":
                return faults.cut(host, peer, after=blow.amount, replies=blow.replies, **aiming)
            case "latency":
                return faults.latency(host, peer, seconds=blow.amount / 1000, **aiming)
            case "bandwidth":
                return faults.bandwidth(host, peer, kilobytes_per_second=blow.amount, **aiming)
            case "slice":
                return faults.slice(host, peer, size=blow.amount, replies=blow.replies, **aiming)
        return faults.stall(host, peer, **aiming)

    def _on_daemon(self, apply: Callable[..., Fault]) -> Fault | None:
        """Takes the newest of several shadows or starters. One may end before it is reached."""
        node = self._lab[self.blow.victim]
        if not (found := [each for each in node.processes(self.blow.daemon) if not each.stopped]):
            return None
        with contextlib.suppress(FaultMissed):
            return apply(node, self.blow.daemon, pid=found[-1].pid)
        return None

    def _reset_open(self) -> Iterator[None]:
        blow = self.blow
        ends = [self._lab[blow.host], self._lab[blow.peer]]
        caller, callee = reversed(ends) if blow.reverse else ends
        give_up = time.monotonic() + (_CONNECTION_WAIT if blow.nth else blow.seconds)
        while True:
            seen = self._lab.connections(caller, callee, self._command)
            if blow.nth:
                seen = [each for each in seen if each.opened > self._armed][blow.nth - 1 :][:1]
            # One that is still being set up is the business of `reset` and `cut`.
            ripe = [each for each in seen if each.is_open and each.opened < time.time() - 1]
            ripe = ripe if not blow.when_running or self._running() else []
            if ripe or time.monotonic() > give_up:
                break
            yield
        self._began = time.time()
        if ripe:
            with contextlib.suppress(FaultMissed):
                fault = self._faults.reset_open(
                    caller, callee, at=self._command, only=ripe, within=0
                )
                self.hits = fault.hits()
                fault.heal()
        if blow.when_running:
            yield from self._last()

    def _vacate(self) -> Iterator[None]:
        node = self._lab[self.blow.host]
        self.waiting = False
        if not (address := node.address_file("startd")):
            return
        # A request that times out may still be acted on, so it counts from here.
        self.hits = 1
        asked = self._background.submit(node.try_tool, "condor_vacate", "-addr", address[0])
        while not asked.done():
            yield
        with contextlib.suppress(AssertionError, HarnessError):
            asked.result()
        yield from self._last()
