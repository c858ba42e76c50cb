"""Faults of daemons and of whole hosts. Each hits once, and checks on the host that it did."""

import contextlib
from collections.abc import Callable

from crosswind.condor.node import Node
from crosswind.faults.fault import Fault, Ledger
from crosswind.model.errors import FaultMissed, HarnessError
from crosswind.runtimes.host import Process, Signal
from crosswind.waiting.matchers import satisfies
from crosswind.waiting.waits import eventually, ticks

_SETTLE = 20


def _comes_true(check: Callable[[], bool]) -> bool:
    return any(check() for _ in ticks(_SETTLE))


def _find(node: Node, pid: int) -> Process | None:
    return next((each for each in node.host.processes() if each.pid == pid), None)


def _signal(node: Node, pid: int, signal: Signal) -> bool:
    with contextlib.suppress(ProcessLookupError):
        node.host.signal(pid, signal)
        return True
    return False


class MachineFaults(Ledger):
    def kill(self, node: Node, daemon: str, *, signal: Signal = "KILL", pid: int = 0) -> Fault:
        """Ends a daemon such as "startd" or "shadow". Only a killed master needs healing.

        `pid` picks one of several.
        """
        pid = pid or node.process(daemon).pid
        node.expect_exit(daemon if signal == "SEGV" else pid)
        node.started &= daemon != "master"

        def replace_master() -> None:
            for orphan in node.host.processes():
                if orphan.name.startswith("condor_"):
                    _signal(node, orphan.pid, "KILL")
            self.lab.start(node, wait=False)

        sent = _signal(node, pid, signal)
        return self._once(
            "kill",
            node,
            f"kill of the {daemon} on {node}",
            lambda: sent and _find(node, pid) is None,
            replace_master if daemon == "master" else lambda: None,
        )

    def freeze(self, node: Node, daemon: str, *, pid: int = 0) -> Fault:
        """The daemon stops running, while its sockets stay open. Its master may kill it."""
        pid = pid or node.process(daemon).pid
        node.expect_exit(pid)

        def frozen() -> bool:
            return (process := _find(node, pid)) is not None and process.stopped

        def thaw() -> None:
            if _signal(node, pid, "CONT") and not _comes_true(lambda: not frozen()):
                raise HarnessError(f"the {daemon} on {node} stayed frozen")

        _signal(node, pid, "STOP")
        return self._once("freeze", node, f"freeze of the {daemon} on {node}", frozen, thaw)

    def restart(self, node: Node, daemon: str, *, fast: bool = True) -> Fault:
        """Has a daemon exit in good order, and waits for the process that replaces it."""
        old = node.process(daemon).pid
        node.expect_exit(old)
        sent = True
        fault = self._add("restart", node, f"restart of the {daemon} on {node}", lambda: int(sent))
        if daemon == "master":
            node.stop(fast=fast)
            self.lab.start(node, wait=False)
        else:
            sent = _signal(node, old, "QUIT" if fast else "TERM")
        new = satisfies(f"a process in place of {old}", lambda pids: pids and old not in pids)
        what = f"{daemon} pids on {node}"
        eventually(lambda: [each.pid for each in node.processes(daemon)], new, what=what)
        return fault

    def power_off(self, node: Node) -> Fault:
        """Every process ends without a word to any peer. Healing boots the host again."""
        controls, was_started = node.host.controls, node.started
        node.started = False
        return self._switch(
            "power_off",
            node,
            f"power loss on {node}",
            lambda off: controls.set_power(on=not off),
            lambda: not controls.is_powered(),
            then=lambda: self.lab.start(node, wait=False) if was_started else None,
        )

    def pause(self, node: Node) -> Fault:
        """The whole machine stands still, as a suspended VM does."""
        controls = node.host.controls
        return self._switch(
            "pause",
            node,
            f"pause of {node}",
            lambda paused: controls.set_paused(paused=paused),
            controls.is_paused,
        )

    def link_down(self, node: Node) -> Fault:
        """The host has no address but loopback. Applied before a start, its interface is late."""
        controls = node.host.controls
        return self._switch(
            "link_down",
            node,
            f"interface down on {node}",
            lambda down: controls.set_link(up=not down),
            lambda: not controls.link_is_up(),
        )

    def full_disk(self, node: Node) -> Fault:
        """Fills the disk of HTCondor's logs, spool and execute folders."""
        controls = node.host.controls
        return self._switch(
            "full_disk",
            node,
            f"full disk on {node}",
            lambda full: controls.set_disk(full=full),
            controls.disk_is_full,
        )

    def renumber(self, node: Node, *, dns: bool = True) -> Fault:
        """Moves the host to the fault's `address`. Unless `dns` is false, its name follows."""
        fabric, old, new = self.lab.fabric, node.address, self.lab.fabric.spare_address()
        fabric.route(new, like=old)

        def move(away: bool) -> None:
            node.host.controls.renumber(new if away else old)
            if dns:
                fabric.dns.publish({node.fqdn: node.address})

        def moved() -> bool:
            return node.address == new and node.host.controls.link_is_up()

        fault = self._switch("renumber", node, f"renumbering of {node} to {new}", move, moved)
        fault.address = new
        return fault

    def _switch(
        self,
        kind: str,
        node: Node,
        description: str,
        switch: Callable[[bool], None],
        in_force: Callable[[], bool],
        then: Callable[[], None] = lambda: None,
    ) -> Fault:
        def undo() -> None:
            switch(False)
            if not _comes_true(lambda: not in_force()):
                raise HarnessError(f"{description} could not be undone")
            then()

        switch(True)
        return self._once(kind, node, description, in_force, undo)

    def _once(
        self,
        kind: str,
        node: Node,
        description: str,
        took_effect: Callable[[], bool],
        undo: Callable[[], None],
    ) -> Fault:
        hit = False
        fault = self._add(kind, node, description, lambda: int(hit), undo)
        if not (hit := _comes_true(took_effect)):
            raise FaultMissed(f"{description} did not take effect")
        return fault
