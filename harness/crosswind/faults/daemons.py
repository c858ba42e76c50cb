"""Faults of one daemon, such as "startd" or "shadow". Each hits once."""

import contextlib
from dataclasses import KW_ONLY
from typing import Annotated

from crosswind.condor.node import Node
from crosswind.faults.fault import SETTLE, Cue, Fault, Host, Moment, OneShot
from crosswind.faults.kinds import TESTS_ONLY
from crosswind.faults.streams import Stall
from crosswind.lab.lab import Lab
from crosswind.model.errors import FaultMissed, HarnessError, NotApplicable
from crosswind.runtimes.host import Completed, Process, Signal
from crosswind.waiting.matchers import satisfies
from crosswind.waiting.waits import eventually, ticks

#: Picks one of several processes. A plan takes the newest.
Pid = Annotated[int, TESTS_ONLY]
_OF_THE_MASTER = ("collector", "negotiator", "schedd", "startd")


def _signal(node: Node, pid: int, signal: Signal) -> bool:
    with contextlib.suppress(ProcessLookupError):
        node.host.signal(pid, signal)
        return True
    return False


def replace_master(lab: Lab, node: Node) -> None:
    """Does what a service manager does for a master that has ended."""
    for orphan in node.host.processes():
        if orphan.name.startswith("condor_"):
            _signal(node, orphan.pid, "KILL")
    node.started = False
    lab.start(node, wait=False)


def _newest(node: Node, daemon: str) -> int:
    """The pid of the last of several shadows or starters, or 0. It may end before it is reached."""
    return next((each.pid for each in reversed(node.processes(daemon)) if not each.stopped), 0)


class DaemonFault(OneShot):
    node: Host
    daemon: str
    _: KW_ONLY
    pid: Pid = 0

    def aim(self, cue: Cue) -> Moment:
        self.pid = _newest(self.node, self.daemon)
        return "now" if self.pid else "never"

    def apply(self) -> None:
        what = f"{self.daemon} processes on {self.node}"
        self.pid = self.pid or eventually(self._candidates, what=what)[0].pid
        self.node.expect_exit(self.pid)

    def _candidates(self) -> list[Process]:
        """A copy that a daemon forked outlives it for a moment, and is not its successor."""
        found = self.node.processes(self.daemon)
        if self.daemon in _OF_THE_MASTER and self.node.processes("master"):
            return [each for each in found if each.parent != 1]
        return found

    def _process(self) -> Process | None:
        return next((each for each in self.node.host.processes() if each.pid == self.pid), None)

    def __repr__(self) -> str:
        return f"{self.kind} of the {self.daemon} on {self.node}"


class Kill(DaemonFault):
    """Ends a daemon with a signal. Only a killed master needs healing."""

    kind = "kill"
    effect = "ends"
    _: KW_ONLY
    signal: Signal = "KILL"

    def apply(self) -> None:
        super().apply()
        if self.signal == "SEGV":
            self.node.expect_exit(self.daemon)
        self.node.started &= self.daemon != "master"
        self._sent = _signal(self.node, self.pid, self.signal)

    def in_force(self) -> bool:
        return self._sent and self._process() is None

    def undo(self) -> None:
        if self.daemon == "master":
            replace_master(self.lab, self.node)


class Freeze(DaemonFault):
    """The daemon stops running, while its sockets stay open. Its master may kill it."""

    kind = "freeze"
    effect = "freezes"

    def apply(self) -> None:
        super().apply()
        _signal(self.node, self.pid, "STOP")

    def in_force(self) -> bool:
        return (process := self._process()) is not None and process.stopped

    def undo(self) -> None:
        if _signal(self.node, self.pid, "CONT") and all(self.in_force() for _ in ticks(SETTLE)):
            raise HarnessError(f"the {self.daemon} on {self.node} stayed frozen")


class NoDescriptors(DaemonFault):
    """The daemon can open no further file or socket, until it closes one that it has."""

    kind = "no_descriptors"
    # A daemon exits if it cannot open its log.
    effect = "ends"

    def apply(self) -> None:
        super().apply()
        self._limit = self._soft_limit()
        used = set(map(int, self.node.host.list_folder(f"/proc/{self.pid}/fd")))
        self._lowest_free = min(set(range(len(used) + 1)) - used)
        if (done := self._set(self._lowest_free)).status != 0:
            raise NotApplicable(f"{self} needs the capability CAP_SYS_RESOURCE: {done}")

    def in_force(self) -> bool:
        return self._soft_limit() == self._lowest_free

    def undo(self) -> None:
        # The daemon may have exited.
        self._set(self._limit)

    def _soft_limit(self) -> int:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            limits = self.node.host.read(f"/proc/{self.pid}/limits").decode()
            return int(limits.partition("Max open files")[2].split()[0])
        return 0

    def _set(self, limit: int) -> Completed:
        return self.node.host.run(["prlimit", f"--pid={self.pid}", f"--nofile={limit}:"])


class Restart(DaemonFault):
    """Has a daemon exit in good order, and waits for the process that replaces it."""

    kind = "restart"
    effect = "ends"
    _: KW_ONLY
    fast: bool = True

    _awaited = True

    def aim(self, cue: Cue) -> Moment:
        # Another of the plan's faults may hold the new process up, so the invariants judge that.
        self._awaited = False
        return super().aim(cue)

    def confirm(self) -> None:
        """All is done here, so that the history shows the fault before the daemon's last acts."""
        node, old = self.node, self.pid
        self._seen = self.daemon == "master" or _signal(node, old, "QUIT" if self.fast else "TERM")
        if self.daemon == "master":
            node.stop(fast=self.fast)
            self.lab.start(node, wait=False)
        if self._awaited:
            new = satisfies(f"a process in place of {old}", lambda pids: pids and old not in pids)
            what = f"{self.daemon} pids on {node}"
            eventually(lambda: [each.pid for each in node.processes(self.daemon)], new, what=what)


class KillCaller(Stall):
    """Holds a request back, and kills the daemon that sent it. A test calls `wait_for_hits`."""

    kind = "kill_caller"
    words = "kill of the calling {daemon} at"
    effect = "ends"
    _: KW_ONLY
    daemon: str

    def apply(self) -> None:
        super().apply()
        self._holding = True
        self._kill: Fault | None = None

    def advance(self) -> bool:
        if self._holding and super().prove():
            # The stall holds the step back, so the daemon dies exactly there.
            node = self.target if self.victim == "peer" else self.source
            if pid := _newest(node, self.daemon):
                self._kill = Kill(node, self.daemon, pid=pid).begin(self.lab)
                with contextlib.suppress(FaultMissed):
                    self._kill.confirm()
            self._release()
        return self._holding

    def prove(self) -> int:
        return self._kill.hits() if self._kill else 0

    def undo(self) -> None:
        self._release()
        if self._kill:
            self._kill.heal()

    def _release(self) -> None:
        if self._holding:
            self._holding = False
            super().undo()


class KillCallee(KillCaller):
    """Holds a request back, and kills the daemon that it is for. A test calls `wait_for_hits`."""

    kind = "kill_callee"
    words = "kill of the called {daemon} at"
    victim = "peer"
