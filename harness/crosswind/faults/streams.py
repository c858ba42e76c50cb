"""Faults inside TCP connections. All but `reset_open` affect only connections opened later."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from crosswind.condor.node import Node
from crosswind.fabric.commands import Commands, command_name, command_numbers
from crosswind.fabric.connections import Connection
from crosswind.fabric.detours import Aim, Passage
from crosswind.fabric.toxics import Toxic
from crosswind.faults.fault import Amount, Cue, Delay, Fault, Host, Moment, Peer
from crosswind.faults.kinds import TESTS_ONLY
from crosswind.model.errors import FaultMissed
from crosswind.waiting.waits import PATIENCE, pool_ticks, stretched

#: A plan's `command` is text, even where it is a number.
Opening = Annotated[
    Commands,
    Field(alias="command"),
    BeforeValidator(lambda text: int(text) if text.isdecimal() else text),
]

#: How long a plan's `reset_open` waits for the one connection that it is aimed at.
_CONNECTION_WAIT = 45


def _stream(replies: bool) -> Literal["upstream", "downstream"]:
    return "downstream" if replies else "upstream"


class StreamFault(Fault):
    source: Host
    target: Peer
    _: KW_ONLY
    #: The command, or any of several, that a connection opens with. Unset, every connection.
    at: Opening = ()
    #: The target is behind CCB, so it makes the connection on which it is then commanded.
    reverse: bool = False

    def _ends(self) -> tuple[Node, Node]:
        """The host that opens the connection, and the one that takes it."""
        return (self.target, self.source) if self.reverse else (self.source, self.target)

    def __repr__(self) -> str:
        which = " or ".join(map(command_name, command_numbers(self.at))) or "connections"
        which += f" (no. {nth})" if (nth := getattr(self, "nth", 1)) > 1 else ""
        return f"{super().__repr__()} {which} {self.source} -> {self.target}"


class AimedFault(StreamFault):
    """It leads the chosen connections through Toxiproxy."""

    _: KW_ONLY
    #: The first such connection to take, counted from 1, and how many. Unset, all of them.
    nth: int = 1
    times: Annotated[int | None, Field(ge=1, lt=1 << 31)] = None
    port: Annotated[int | None, Field(ge=1, le=65535)] = None

    #: Whether the connections that it took end when it is healed.
    fatal: ClassVar[bool] = True

    def toxics(self) -> list[Toxic]:
        raise NotImplementedError

    def affected(self, passage: Passage) -> bool:
        return passage.left > 0

    def aim(self, cue: Cue) -> Moment:
        if cue.nth:
            self.times = self.times or 1
        return "now"

    def apply(self) -> None:
        caller, callee = self._ends()
        aim = Aim(
            caller.addresses,
            callee.addresses,
            ports=(self.port, self.port) if self.port else (1, 65535),
            commands=command_numbers(self.at),
            first=self.nth,
            last=self.nth + self.times - 1 if self.times else None,
            reverse=self.reverse,
        )
        self._detour = self.lab.fabric.detours.add(aim, self.toxics(), fatal=self.fatal)

    def prove(self) -> int:
        return sum(map(self.affected, self.lab.fabric.detours.passages(self._detour)))

    def undo(self) -> None:
        self.lab.fabric.detours.remove(self._detour)


class Reset(AimedFault):
    """The caller's connection is reset, and the request is never delivered."""

    kind = "reset"
    words = "reset of"

    def toxics(self) -> list[Toxic]:
        return [Toxic("reset_peer", attributes={"timeout": 0})]

    def affected(self, passage: Passage) -> bool:
        return passage.broken and not passage.left


class LoseReply(AimedFault):
    """The request is delivered, and the connection is reset in place of the reply."""

    kind = "lose_reply"
    words = "lost reply to"

    def toxics(self) -> list[Toxic]:
        return []

    def affected(self, passage: Passage) -> bool:
        return passage.broken and passage.left > 0


class Stall(AimedFault):
    """The connection opens and then carries nothing. Healing resets it."""

    kind = "stall"
    words = "stall of"

    def toxics(self) -> list[Toxic]:
        return [Toxic("timeout", attributes={"timeout": 0})]

    def affected(self, passage: Passage) -> bool:
        return passage.entered > 0 and not passage.left


class Cut(AimedFault):
    """Closes the connection after so many of the caller's bytes, or of the `replies`."""

    kind = "cut"
    words = "cut after {after} bytes of"
    _: KW_ONLY
    after: Amount
    replies: bool = False

    def toxics(self) -> list[Toxic]:
        return [Toxic("limit_data", _stream(self.replies), {"bytes": self.after})]

    def affected(self, passage: Passage) -> bool:
        # A callee that is behind with its reading may never take all that was let through.
        sent = passage.entered if passage.awaited else passage.left
        return passage.broken and (passage.replied if self.replies else sent) >= self.after


class Latency(AimedFault):
    """Delays the bytes of each direction by so long."""

    kind = "latency"
    real_time = True
    words = "{seconds:g} s latency on"
    fatal = False
    _: KW_ONLY
    seconds: Delay

    def toxics(self) -> list[Toxic]:
        delay = {"latency": round(self.seconds * 1000)}
        return [Toxic("latency", _stream(replies), delay) for replies in (False, True)]


class Bandwidth(AimedFault):
    """Limits each direction to this rate. Up to about 10 MB are buffered before a sender waits."""

    kind = "bandwidth"
    real_time = True
    words = "{kilobytes_per_second} kB/s limit on"
    fatal = False
    _: KW_ONLY
    kilobytes_per_second: Amount

    def toxics(self) -> list[Toxic]:
        rate = {"rate": self.kilobytes_per_second}
        return [Toxic("bandwidth", _stream(replies), rate) for replies in (False, True)]


class Slice(AimedFault):
    """Delivers the caller's bytes, or the `replies`, in pieces of at most `size`."""

    kind = "slice"
    real_time = True
    words = "{size}-byte slicing of"
    fatal = False
    _: KW_ONLY
    size: Amount
    replies: bool = False
    pause: Annotated[float, Field(ge=0, le=60)] = 0.001

    def toxics(self) -> list[Toxic]:
        pieces = {"average_size": self.size, "size_variation": 0, "delay": round(self.pause * 1e6)}
        return [Toxic("slicer", _stream(self.replies), pieces)]


class ResetOpen(StreamFault):
    """Resets, once, both ends of the open connections, waiting for one if there is none."""

    kind = "reset_open"
    words = "reset of open"
    lasts = False
    _: KW_ONLY
    only: Annotated[Sequence[Connection], TESTS_ONLY] = ()
    within: Annotated[float, TESTS_ONLY] = PATIENCE

    def aim(self, cue: Cue) -> Moment:
        seen = self.lab.connections(*self._ends(), self.at)
        if cue.nth:
            seen = [each for each in seen if each.opened > cue.due][cue.nth - 1 :][:1]
        # One that is still being set up is the business of `reset` and `cut`.
        settled = self.lab.clock.time() - 1
        self.only = [each for each in seen if each.is_open and each.opened < settled]
        self.within = 0
        if self.only and cue.holds:
            return "now"
        return "never" if cue.waited > (_CONNECTION_WAIT if cue.nth else cue.seconds) else "later"

    def apply(self) -> None:
        numbers = {each.number for each in self.only}
        for _ in pool_ticks(stretched(self.within)):
            chosen = [each for each in self.lab.connections(*self._ends(), self.at) if each.is_open]
            chosen = [each for each in chosen if not numbers or each.number in numbers]
            self._severed = self.lab.fabric.sever(chosen) if chosen else 0
            if self._severed:
                return
        raise FaultMissed(f"{self}: found none in {self.within:g} s")

    def prove(self) -> int:
        return self._severed
