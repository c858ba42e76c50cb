"""Puts the relay, and through it Toxiproxy, into a link for as long as a fault needs it."""

import itertools
from dataclasses import asdict, dataclass, field
from functools import cached_property

from crosswind.fabric.channel import Channel
from crosswind.fabric.packet_filter import IP, PacketFilter, Table
from crosswind.fabric.toxics import Toxic, Toxics
from crosswind.model.errors import HarnessError
from crosswind.runtimes.addresses import GATEWAYS, family_of, only, with_port


@dataclass(frozen=True)
class Aim:
    """Which connections a detour takes. The agent's `Detour` describes the fields."""

    sources: tuple[str, ...]
    targets: tuple[str, ...]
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
    def __init__(self, channel: Channel, packet_filter: PacketFilter, toxiproxy: str) -> None:
        self._channel = channel
        self._filter = packet_filter
        self._program = toxiproxy
        self._numbers = itertools.count(1)
        #: For each detour: its table, whether it has a proxy, and whether it is fatal.
        self._active: dict[str, tuple[str, bool, bool]] = {}

    @cached_property
    def _toxics(self) -> Toxics:
        return Toxics(self._channel, self._program)

    def add(self, aim: Aim, toxics: list[Toxic], *, fatal: bool) -> str:
        """Without toxics the reply is lost. A fatal detour's connections end when it does."""
        links = [(s, t) for s in aim.sources for t in only(family_of(s), aim.targets)]
        if not links:
            raise HarnessError(f"no connection can lead from {aim.sources[0]} to {aim.targets[0]}")
        name = f"detour{next(self._numbers)}"
        way_back = self._channel.call("open_return") if toxics else None
        proxy = self._toxics.create(name, way_back, toxics) if way_back else None
        self._channel.call(
            "add_detour", name=name, proxy=proxy, way_back=way_back, fatal=fatal, **asdict(aim)
        )
        table = self._filter.add({family_of(s): self._divert(s, t, aim.ports) for s, t in links})
        self._active[name] = (table, bool(toxics), fatal)
        return name

    def _divert(self, source: str, target: str, ports: tuple[int, int]) -> Table:
        family = family_of(source)
        # Daemons authorise by address, so the relay's onward connection must bear the caller's.
        # The ports are ones that a host's own connections never take.
        mark = self._channel.call("relay_mark", caller=source)
        disguise = f"meta mark {mark} meta l4proto tcp snat to {with_port(source, '61100-65000')}"
        self._filter.put(f"caller{mark}", {family: {"disguise": [disguise]}})
        router, ip = GATEWAYS[family], IP[family]
        relay = with_port(router, self._channel.call("relay_port", address=router))
        link = f"{ip} saddr {source} {ip} daddr {target} tcp dport {ports[0]}-{ports[1]}"
        return {"redirect": [f"{link} dnat to {relay}"]}

    def passages(self, name: str) -> list[Passage]:
        return [Passage(**each) for each in self._channel.call("passages", name=name)]

    def remove(self, name: str) -> None:
        table, proxied, fatal = self._active.pop(name)
        self._filter.remove(table)
        self._channel.call("remove_detour", name=name)
        if proxied:
            (self._toxics.destroy if fatal else self._toxics.clear)(name)
