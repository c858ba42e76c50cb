"""Faults inside TCP connections. All but `reset_open` affect only connections opened later."""

from collections.abc import Callable, Sequence
from typing import Literal, TypedDict, Unpack

from crosswind.condor.node import Node
from crosswind.fabric.commands import Commands, command_name, command_numbers
from crosswind.fabric.connections import Connection
from crosswind.fabric.detours import Aim, Passage
from crosswind.fabric.toxics import Toxic
from crosswind.faults.fault import Fault, Ledger
from crosswind.model.errors import FaultMissed
from crosswind.waiting.waits import PATIENCE, ticks


class Aiming(TypedDict, total=False):
    #: The command, or any of several, that a connection opens with. Unset, every connection.
    at: Commands
    #: The first such connection to take, counted from 1, and how many. Unset, all of them.
    nth: int
    times: int
    port: int
    #: The target is behind CCB, so it makes the connection on which it is then commanded.
    reverse: bool


def _stream(replies: bool) -> Literal["upstream", "downstream"]:
    return "downstream" if replies else "upstream"


def _what(at: Commands) -> str:
    return " or ".join(map(command_name, command_numbers(at))) or "connections"


def _passed(passage: Passage) -> bool:
    return passage.left > 0


class StreamFaults(Ledger):
    def reset(self, source: Node, target: Node, **aiming: Unpack[Aiming]) -> Fault:
        """The caller gets errno 104, and the request is never delivered."""

        def hit(passage: Passage) -> bool:
            return passage.broken and not passage.left

        toxic = Toxic("reset_peer", attributes={"timeout": 0})
        return self._detour("reset", "reset of", source, target, aiming, [toxic], hit)

    def lose_reply(self, source: Node, target: Node, **aiming: Unpack[Aiming]) -> Fault:
        """The request is delivered, and the connection is reset in place of the reply."""

        def hit(passage: Passage) -> bool:
            return passage.broken and _passed(passage)

        return self._detour("lose_reply", "lost reply to", source, target, aiming, [], hit)

    def stall(self, source: Node, target: Node, **aiming: Unpack[Aiming]) -> Fault:
        """The connection opens and then carries nothing. Healing resets it."""

        def hit(passage: Passage) -> bool:
            return passage.entered > 0 and not passage.left

        toxic = Toxic("timeout", attributes={"timeout": 0})
        return self._detour("stall", "stall of", source, target, aiming, [toxic], hit)

    def cut(
        self,
        source: Node,
        target: Node,
        *,
        after: int,
        replies: bool = False,
        **aiming: Unpack[Aiming],
    ) -> Fault:
        """Closes the connection after so many of the caller's bytes, or of the `replies`."""

        def hit(passage: Passage) -> bool:
            # A callee that is behind with its reading may never take all that was let through.
            sent = passage.entered if passage.awaited else passage.left
            return passage.broken and (passage.replied if replies else sent) >= after

        toxic = Toxic("limit_data", _stream(replies), {"bytes": after})
        words = f"cut after {after} bytes of"
        return self._detour("cut", words, source, target, aiming, [toxic], hit)

    def latency(
        self, source: Node, target: Node, *, seconds: float, **aiming: Unpack[Aiming]
    ) -> Fault:
        """Delays the bytes of each direction by so long."""
        delay = {"latency": round(seconds * 1000)}
        toxics = [Toxic("latency", _stream(replies), delay) for replies in (False, True)]
        words = f"{seconds:g} s latency on"
        return self._detour("latency", words, source, target, aiming, toxics, _passed)

    def bandwidth(
        self, source: Node, target: Node, *, kilobytes_per_second: int, **aiming: Unpack[Aiming]
    ) -> Fault:
        rate = {"rate": kilobytes_per_second}
        toxics = [Toxic("bandwidth", _stream(replies), rate) for replies in (False, True)]
        words = f"{kilobytes_per_second} kB/s limit on"
        return self._detour("bandwidth", words, source, target, aiming, toxics, _passed)

    def slice(
        self,
        source: Node,
        target: Node,
        *,
        size: int,
        replies: bool = False,
        pause: float = 0.001,
        **aiming: Unpack[Aiming],
    ) -> Fault:
        """Delivers the caller's bytes, or the `replies`, in pieces of at most `size`."""
        pieces = {"average_size": size, "size_variation": 0, "delay": round(pause * 1e6)}
        toxic = Toxic("slicer", _stream(replies), pieces)
        words = f"{size}-byte slicing of"
        return self._detour("slice", words, source, target, aiming, [toxic], _passed)

    def reset_open(
        self,
        source: Node,
        target: Node,
        *,
        at: Commands = (),
        only: Sequence[Connection] = (),
        within: float = PATIENCE,
    ) -> Fault:
        """Resets, once, both ends of the open connections, waiting for one if there is none."""
        description = f"reset of open {_what(at)} {source} -> {target}"
        numbers = {each.number for each in only}
        for _ in ticks(within):
            chosen = [each for each in self.lab.connections(source, target, at) if each.is_open]
            chosen = [each for each in chosen if not only or each.number in numbers]
            if chosen and (severed := self.lab.fabric.sever(chosen)):
                return self._add("reset_open", source, description, lambda: severed)
        raise FaultMissed(f"{description}: found none in {within:g} s")

    def _detour(
        self,
        kind: str,
        words: str,
        source: Node,
        target: Node,
        aiming: Aiming,
        toxics: list[Toxic],
        hit: Callable[[Passage], bool],
    ) -> Fault:
        if unknown := aiming.keys() - Aiming.__annotations__.keys():
            raise TypeError(f"{kind}() takes no argument {min(unknown)!r}")
        at, first, times = aiming.get("at", ()), aiming.get("nth", 1), aiming.get("times")
        port, reverse = aiming.get("port"), aiming.get("reverse", False)
        caller, callee = (target, source) if reverse else (source, target)
        aim = Aim(
            caller.address,
            callee.address,
            ports=(port, port) if port else (1, 65535),
            commands=command_numbers(at),
            first=first,
            last=first + times - 1 if times else None,
            reverse=reverse,
        )
        detours = self.lab.fabric.detours
        name = detours.add(aim, toxics, fatal=hit is not _passed)
        which = f" (no. {first})" if first > 1 else ""
        return self._add(
            kind,
            source,
            f"{words} {_what(at)}{which} {source} -> {target}",
            lambda: sum(map(hit, detours.passages(name))),
            lambda: detours.remove(name),
        )
