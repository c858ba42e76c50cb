"""Faults of whole hosts. Each hits once, and checks on the host that it did."""

from dataclasses import KW_ONLY

from crosswind.faults.daemons import replace_master
from crosswind.faults.fault import SETTLE, Amount, Cue, Host, Moment, OneShot
from crosswind.model.errors import HarnessError
from crosswind.waiting.waits import ticks


class MachineFault(OneShot):
    node: Host

    def switch(self, *, on: bool) -> None:
        raise NotImplementedError

    def aim(self, cue: Cue) -> Moment:
        return "now" if self.node.started and not self.in_force() else "never"

    def apply(self) -> None:
        self.switch(on=True)

    def undo(self) -> None:
        self.switch(on=False)
        if all(self.in_force() for _ in ticks(SETTLE)):
            raise HarnessError(f"{self} could not be undone")


class PowerOff(MachineFault):
    """Every process ends without a word to any peer. Healing boots the host again."""

    kind = "power_off"
    drops = True
    words = "power loss on {node}"
    effect = "ends"

    def switch(self, *, on: bool) -> None:
        self.node.host.controls.set_power(on=not on)

    def in_force(self) -> bool:
        return not self.node.host.controls.is_powered()

    def apply(self) -> None:
        self._was_started, self.node.started = self.node.started, False
        super().apply()

    def undo(self) -> None:
        super().undo()
        # Its peers keep connections that it has forgotten, so their probes still matter.
        self.lab.clock.note_dropping(self.node)
        if self._was_started:
            self.lab.start(self.node, wait=False)


class TornQueue(PowerOff):
    """A power loss that costs the job queue's log its last `size` bytes."""

    kind = "torn_queue"
    words = "power loss on {node} that cuts {size} bytes from its queue log"
    role = "submit"
    _: KW_ONLY
    size: Amount

    def apply(self) -> None:
        host, path = self.node.host, f"{self.node.host.home}/spool/job_queue.log"
        super().apply()
        self._torn = (whole := len(host.read(path))) > self.size
        if self._torn:
            host.check("truncate", f"--size={whole - self.size}", path)

    def prove(self) -> int:
        return self._seen and self._torn


class Pause(MachineFault):
    """The whole machine stands still, as a suspended VM does."""

    kind = "pause"
    words = "pause of {node}"
    effect = "freezes"

    def switch(self, *, on: bool) -> None:
        self.node.host.controls.set_paused(paused=on)

    def in_force(self) -> bool:
        return self.node.host.controls.is_paused()


class LinkDown(MachineFault):
    """The host has no address but loopback. Applied before a start, its interface is late."""

    kind = "link_down"
    drops = True
    words = "interface down on {node}"

    def switch(self, *, on: bool) -> None:
        self.node.host.controls.set_link(up=not on)
        self.lab.fabric.rediscover(self.node.addresses)

    def in_force(self) -> bool:
        return not self.node.host.controls.link_is_up()


class FullDisk(MachineFault):
    """Fills the disk of HTCondor's logs, spool and execute folders.

    A master exits when it cannot log, and healing then starts another.
    """

    kind = "full_disk"
    words = "full disk on {node}"
    effect = "fills"

    def switch(self, *, on: bool) -> None:
        self.node.host.controls.set_disk(full=on)

    def in_force(self) -> bool:
        return self.node.host.controls.disk_is_full()

    def undo(self) -> None:
        super().undo()
        if self.node.started and not self.node.processes("master"):
            replace_master(self.lab, self.node)


class Renumber(MachineFault):
    """Moves the host to the fault's `address`. Unless `dns` is false, its name follows."""

    kind = "renumber"
    drops = True
    words = "renumbering of {node} to {address}"
    _: KW_ONLY
    dns: bool = True

    def apply(self) -> None:
        spares = self.lab.fabric.spare_addresses(self.node.host.stack)
        self._old, self.address = self.node.address, spares[0]
        self.lab.fabric.route(spares, like=self._old)
        super().apply()

    def switch(self, *, on: bool) -> None:
        self.node.host.controls.renumber(self.address if on else self._old)
        self.lab.fabric.rediscover(self.node.addresses)
        if self.dns:
            self.lab.fabric.dns.publish({self.node.fqdn: self.node.addresses})

    def in_force(self) -> bool:
        return self.node.address == self.address and self.node.host.controls.link_is_up()
