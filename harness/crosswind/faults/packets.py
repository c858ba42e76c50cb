"""Faults of the packet filter. Each counts the packets that it affects."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field, PlainValidator

from crosswind.condor.node import Node
from crosswind.fabric.packet_filter import HIT, any_of
from crosswind.faults.fault import Amount, Fault, Host, Peer
from crosswind.faults.kinds import Named


def _ports(given: Any) -> int | tuple[int, int]:
    ends = given if isinstance(given, list) else [given, given]
    if [type(each) for each in ends] != [int, int] or not 1 <= ends[0] <= ends[1] <= 65535:
        raise ValueError("give a port from 1 to 65535, or a range as [first, last]")
    return (ends[0], ends[1]) if isinstance(given, list) else given


#: One host, several, or None for all.
Hosts = Named | Sequence[Named] | None
Sources = Annotated[Hosts, Field(alias="host")]
Targets = Annotated[Hosts, Field(alias="peer")]
#: One port, a first and a last, or None for all.
Ports = Annotated[int | tuple[int, int] | None, PlainValidator(_ports)]
#: In a plan, `replies = true` is another way to ask for "refuse".
How = Annotated[
    Literal["drop", "refuse", "unreachable"],
    BeforeValidator(lambda given: "refuse" if given is True else given),
    Field(validation_alias=AliasChoices("how", "replies")),
]

_VERDICTS = {
    "drop": "drop",
    "refuse": "reject with icmp type port-unreachable",
    "unreachable": "reject with icmp type host-prohibited",
}
#: Windows does not give up a connection attempt for an ICMP message, but it does for a reset.
_RESET = f"tcp flags syn / syn,ack {HIT} reject with tcp reset"


def _each(hosts: Node | Sequence[Node]) -> Sequence[Node]:
    return [hosts] if isinstance(hosts, Node) else hosts


def _first(hosts: Hosts) -> object:
    return _each(hosts)[0] if hosts else ""


def _names(hosts: Hosts) -> str:
    if hosts is None:
        return "any host"
    names = [host.name for host in _each(hosts)]
    return ", ".join(names) if len(names) < 4 else f"{len(names)} hosts"


def _range(ports: int | tuple[int, int]) -> str:
    return str(ports) if isinstance(ports, int) else "{}-{}".format(*ports)


class PacketFault(Fault):
    """It owns one table of the router's nftables, whose rules count their hits with `HIT`."""

    def table(self) -> dict[str, Any]:
        """The arguments of `PacketFilter.add`: above all, the rules of each chain."""
        raise NotImplementedError

    def apply(self) -> None:
        self._table = self.lab.fabric.filter.add(**self.table())

    def prove(self) -> int:
        return self.lab.fabric.filter.hits(self._table)

    def undo(self) -> None:
        self.lab.fabric.filter.remove(self._table)

    def link(self, source: Hosts, target: Hosts) -> str:
        """The start of a rule for the packets from `source` to `target`."""

        def addresses(hosts: Hosts) -> str:
            if hosts is None:
                return f"!= {self.lab.fabric.address}"
            return any_of(host.address for host in _each(hosts))

        return f"ip saddr {addresses(source)} ip daddr {addresses(target)}"


class Block(PacketFault):
    """A firewall against new connections in one direction, and `established` ones too.

    The caller hears nothing ("drop"), is refused ("refuse") or finds no route ("unreachable").
    """

    kind = "block"
    source: Sources
    target: Targets
    _: KW_ONLY
    ports: Ports = None
    except_ports: Ports = None
    how: How = "drop"
    protocol: Literal["tcp", "udp"] | None = None
    established: bool = False

    def table(self) -> dict[str, Any]:
        def rule(protocols: str, verdict: str) -> str:
            parts = [
                self.link(self.source, self.target),
                f"meta l4proto {protocols}",
                "ct direction original" if self.established else "ct state new",
                f"th dport {_range(self.ports)}" if self.ports else "",
                f"th dport != {_range(self.except_ports)}" if self.except_ports else "",
            ]
            return " ".join([*parts, verdict])

        resets = [rule("tcp", _RESET)] if self.how == "refuse" and self.protocol != "udp" else []
        others = rule(self.protocol or "{ tcp, udp }", f"{HIT} {_VERDICTS[self.how]}")
        return {"filter": [*resets, others]}

    def subject(self) -> object:
        return _first(self.target or self.source)

    def __repr__(self) -> str:
        which = f"port {_range(self.ports)}" if self.ports else "all ports"
        which += f" but {_range(self.except_ports)}" if self.except_ports else ""
        which += f" over {self.protocol}" if self.protocol else ""
        return f"block ({self.how}) of {which} {_names(self.source)} -> {_names(self.target)}"


class _Between(PacketFault):
    one: Sources
    other: Targets = None

    def _both_ways(self) -> list[str]:
        return [self.link(self.one, self.other), self.link(self.other, self.one)]

    def subject(self) -> object:
        return _first(self.one)


class Partition(_Between):
    """Drops every packet between them, or only those from `one`. DNS keeps working."""

    kind = "partition"
    _: KW_ONLY
    one_way: bool = False

    def table(self) -> dict[str, Any]:
        links = self._both_ways()[: 1 if self.one_way else 2]
        return {"filter": [f"{link} {HIT} drop" for link in links]}

    def __repr__(self) -> str:
        arrow = "->" if self.one_way else "<->"
        return f"partition {_names(self.one)} {arrow} {_names(self.other)}"


class Loss(_Between):
    """Drops a random share of the packets in both directions."""

    kind = "loss"
    _: KW_ONLY
    percent: Annotated[Amount, Field(le=100)]

    def table(self) -> dict[str, Any]:
        chance = f"numgen random mod 100 < {self.percent}"
        return {"filter": [f"{link} {chance} {HIT} drop" for link in self._both_ways()]}

    def __repr__(self) -> str:
        return f"{self.percent}% loss {_names(self.one)} <-> {_names(self.other)}"


class Nat(PacketFault):
    """Hides a host behind the fault's `address`, of which only `forward` ports lead back."""

    kind = "nat"
    words = "NAT of {host} behind {address}"
    host: Host
    _: KW_ONLY
    forward: Ports = None

    def apply(self) -> None:
        self.address = self.lab.fabric.spare_address()
        self.lab.fabric.host_names[self.address] = self.host.name
        super().apply()

    def table(self) -> dict[str, Any]:
        inward = f"ip daddr {self.address} meta l4proto {{ tcp, udp }} th dport"
        forwarded = [_range(self.forward)] if self.forward else []
        return {
            "filter": [f"{self.link(None, self.host)} ct state new {HIT} drop"],
            "redirect": [f"{inward} {e} {HIT} dnat to {self.host.address}" for e in forwarded],
            "disguise": [f"{self.link(self.host, None)} {HIT} snat to {self.address}"],
        }


class ForgetIdle(PacketFault):
    """A firewall that silently drops a TCP connection once it has been idle for so long."""

    kind = "forget_idle"
    words = "firewall {one} <-> {other} that forgets a connection idle for {seconds} s"
    one: Host
    other: Peer
    _: KW_ONLY
    seconds: Annotated[Amount, Field(le=86_400)]

    def table(self) -> dict[str, Any]:
        both = [self.one, self.other]
        known = [
            f"{caller.address} . {each.source_port}"
            for caller, callee in (both, both[::-1])
            for each in self.lab.connections(caller, callee)
            if each.is_open
        ]
        elements = f"elements = {any_of(dict.fromkeys(known))};" if known else ""
        memory = "type ipv4_addr . inet_service; flags dynamic, timeout"
        link = f"{self.link(both, both)} meta l4proto tcp"
        opener, answered = "ip saddr . tcp sport", "ip daddr . tcp dport"
        return {
            "declarations": f"set live {{ {memory}; timeout {self.seconds}s; {elements} }}",
            "filter": [
                f"{link} tcp flags syn / syn,ack update @live {{ {opener} }} accept",
                f"{link} ct direction original {opener} @live update @live {{ {opener} }} accept",
                f"{link} ct direction reply {answered} @live update @live {{ {answered} }} accept",
                f"{link} {HIT} drop",
            ],
        }
