"""Puts the relay, and through it Toxiproxy, into a link for as long as a fault needs it."""

import ipaddress
import itertools
from dataclasses import asdict, dataclass, field
from functools import cached_property

from crosswind.fabric.channel import Channel
from crosswind.fabric.packet_filter import PacketFilter
from crosswind.fabric.toxics import Toxic, Toxics


@dataclass(frozen=True)
class Aim:
    """Which connections a detour takes. The agent's `Detour` describes the fields."""

    source: str
    target: str
    ports: tuple[int, int] = (1, 65535)
    commands: list[int] = field(default_factory=list)
    first: int = 1
    last: int | None = None
    reverse: bool = False


@dataclass(frozen=True)
class Passage:
    """One connection's way through a detour, measured on both sides of Toxiproxy."""

    #: The caller's bytes that went in and that came out, and the bytes that came back.
    entered: int
    left: int
    replied: int
    #: Whether it was ended from the fault's side while the caller still held on.
    broken: bool
    ended: bool = False
    #: Whether the callee still held on when it ended, so that the callee did not end it.
    awaited: bool = False


class Detours:
    def __init__(self, channel: Channel, packet_filter: PacketFilter, address: str, toxiproxy: str):
        self._channel = channel
        self._filter = packet_filter
        self._address = address
        self._program = toxiproxy
        self._numbers = itertools.count(1)
        #: For each detour: its table, whether it has a proxy, and whether it is fatal.
        self._active: dict[str, tuple[str, bool, bool]] = {}

    @cached_property
    def _toxics(self) -> Toxics:
        return Toxics(self._channel, self._program)

    def add(self, aim: Aim, toxics: list[Toxic], *, fatal: bool) -> str:
        """Without toxics the reply is lost. A fatal detour's connections end when it does."""
        name = f"detour{next(self._numbers)}"
        way_back = self._channel.call("open_return") if toxics else None
        proxy = self._toxics.create(name, way_back, toxics) if way_back else None
        self._channel.call(
            "add_detour", name=name, proxy=proxy, way_back=way_back, fatal=fatal, **asdict(aim)
        )
        # Daemons authorise by address, so the relay's onward connection must bear the caller's.
        # The ports are ones that a host's own connections never take.
        mark = int(ipaddress.ip_address(aim.source))
        disguise = f"meta mark {mark} meta l4proto tcp snat to {aim.source}:61100-65000"
        self._filter.put(f"caller{mark}", disguise=[disguise])
        link = f"ip saddr {aim.source} ip daddr {aim.target}"
        ports = "{}-{}".format(*aim.ports)
        relay = f"{self._address}:{self._channel.call('relay_port')}"
        table = self._filter.add(redirect=[f"{link} tcp dport {ports} dnat to {relay}"])
        self._active[name] = (table, bool(toxics), fatal)
        return name

    def passages(self, name: str) -> list[Passage]:
        return [Passage(**each) for each in self._channel.call("passages", name=name)]

    def remove(self, name: str) -> None:
        table, proxied, fatal = self._active.pop(name)
        self._filter.remove(table)
        self._channel.call("remove_detour", name=name)
        if proxied:
            (self._toxics.destroy if fatal else self._toxics.clear)(name)
