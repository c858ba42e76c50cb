"""An administrator, or the machine's owner, takes an execute host back for a while."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import KW_ONLY
from typing import Literal

from crosswind.condor.config import DEFAULT
from crosswind.condor.transitions import Transition
from crosswind.faults.fault import Cue, Fault, Host, Moment
from crosswind.model.errors import FaultMissed

_OWNER_IS_THERE: dict[str, object] = {
    **dict.fromkeys(("IS_OWNER", "WANT_SUSPEND", "SUSPEND"), True),
    **dict.fromkeys(("START", "CONTINUE"), False),
}
_GIVEN_BACK = ("Unclaimed/Idle", "Owner/Idle")


class Interruption(Fault):
    """Its hit shows in the slots' transitions."""

    role = "execute"
    node: Host

    def apply(self) -> None:
        self._before = self.node.transitions()

    def since(self) -> list[Transition]:
        return self.node.transitions()[len(self._before) :]


class Command(Interruption):
    """A tool runs against the startd, in the background since that may be frozen."""

    effect = "vacates"

    def aim(self, cue: Cue) -> Moment:
        """With `nth`, it waits for a job to be running there."""
        standing = {each.slot: each.new for each in self.node.transitions()}.values()
        return "later" if cue.nth and "Claimed/Busy" not in standing else "now"

    def tool(self) -> list[str]:
        """With its options. The startd's address is added."""
        raise NotImplementedError

    def apply(self) -> None:
        if not (address := self.node.address_file("startd")):
            raise FaultMissed(f"{self}: it has no startd")
        super().apply()
        background = ThreadPoolExecutor(1)
        self._asked = background.submit(self.node.tool, *self.tool(), address[0])
        background.shutdown(wait=False)

    def advance(self) -> bool:
        return not self._asked.done()


class Vacate(Command):
    """Has an execute host evict its jobs, with `condor_vacate`."""

    kind = "vacate"
    words = "vacate of {node}"

    def tool(self) -> list[str]:
        return ["condor_vacate", "-addr"]

    def prove(self) -> int:
        """It had a claim to end. A request that times out may still be acted on, so it counts."""
        standing = {each.slot: each for each in self._before}.values()
        return any(each.new.startswith("Claimed") for each in [*standing, *self.since()])


class DrainSlots(Command):
    """Empties an execute host with `condor_drain`. It takes jobs again once it is empty."""

    kind = "drain_slots"
    words = "{how} drain of {node}"
    _: KW_ONLY
    how: Literal["graceful", "quick", "fast"] = "graceful"

    def tool(self) -> list[str]:
        return ["condor_drain", f"-{self.how}", "-resume-on-completion"]

    def prove(self) -> int:
        return any(each.new.startswith("Drained") for each in self.since())


class OwnerReturns(Interruption):
    """The host's policy suspends its jobs and starts no others, as a desktop's does."""

    kind = "owner_returns"
    words = "the owner's return to {node}"

    def aim(self, cue: Cue) -> Moment:
        is_there = _OWNER_IS_THERE.items() <= self.node.own_knobs.items()
        return "later" if is_there else "now"

    def apply(self) -> None:
        super().apply()
        self._policy = {name: self.node.own_knobs.get(name, DEFAULT) for name in _OWNER_IS_THERE}
        self._set(_OWNER_IS_THERE)

    def prove(self) -> int:
        return any(
            each.new == "Claimed/Suspended" or (each.old, each.new) == _GIVEN_BACK
            for each in self.since()
        )

    def undo(self) -> None:
        self._set(self._policy)

    def _set(self, policy: dict[str, object]) -> None:
        self.node.configure(**policy)
        # Unlike a command, a signal cannot be lost, and a frozen startd gets it when it thaws.
        for startd in self.node.processes("startd"):
            with contextlib.suppress(ProcessLookupError):
                self.node.host.signal(startd.pid, "HUP")
