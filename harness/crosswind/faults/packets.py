"""Faults of the packet filter. Each counts the packets that it affects."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field, PlainValidator

from crosswind.condor.node import Node
from crosswind.fabric.packet_filter import HIT, IP, Table, any_of
from crosswind.faults.fault import Amount, FamilyFault, Host, Peer
from crosswind.faults.kinds import Named
from crosswind.model.errors import HarnessError
from crosswind.runtimes.addresses import GATEWAYS, Family, only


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

#: Each gives the caller the same error in both families. ICMPv6's "prohibited" would not.
_VERDICTS = {
    "drop": {"ipv4": "drop", "ipv6": "drop"},
    "refuse": {
        "ipv4": "reject with icmp type port-unreachable",
        "ipv6": "reject with icmpv6 type port-unreachable",
    },
    "unreachable": {
        "ipv4": "reject with icmp type host-prohibited",
        "ipv6": "reject with icmpv6 type addr-unreachable",
    },
}
#: The router, and neighbour discovery, which unlike ARP passes through the filter.
_NO_HOST = {"ipv4": GATEWAYS["ipv4"], "ipv6": any_of([GATEWAYS["ipv6"], "fe80::/10", "ff00::/8"])}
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


def _addresses(family: Family, hosts: Node | Sequence[Node]) -> list[str]:
    return [address for host in _each(hosts) for address in only(family, host.addresses)]


def _link(family: Family, source: Hosts, target: Hosts) -> str:
    """The start of a rule for the packets from `source` to `target`."""

    def side(hosts: Hosts) -> str:
        return f"!= {_NO_HOST[family]}" if hosts is None else any_of(_addresses(family, hosts))

    return f"{IP[family]} saddr {side(source)} {IP[family]} daddr {side(target)}"


class PacketFault(FamilyFault):
    """It owns a table of the router's nftables in each family. Rules count hits with `HIT`."""

    def sides(self) -> Sequence[Hosts]:
        """It has no table in a family that one of these lacks."""
        raise NotImplementedError

    def table(self, family: Family) -> Table:
        raise NotImplementedError

    def apply(self) -> None:
        named = [side for side in self.sides() if side is not None]
        shared = [f for f in self.families() if all(_addresses(f, side) for side in named)]
        if not shared:
            raise HarnessError(f"{self}: its hosts have no such addresses, so no packet can match")
        self._table = self.lab.fabric.filter.add({each: self.table(each) for each in shared})

    def prove(self) -> int:
        return self.lab.fabric.filter.hits(self._table)

    def undo(self) -> None:
        self.lab.fabric.filter.remove(self._table)


class Block(PacketFault):
    """A firewall against new connections in one direction, and `established` ones too.

    The caller hears nothing ("drop"), is refused ("refuse") or finds no route ("unreachable").
    """

    kind = "block"
    drops = True
    source: Sources
    target: Targets
    _: KW_ONLY
    ports: Ports = None
    except_ports: Ports = None
    how: How = "drop"
    protocol: Literal["tcp", "udp"] | None = None
    established: bool = False

    def sides(self) -> Sequence[Hosts]:
        return [self.source, self.target]

    def table(self, family: Family) -> Table:
        def rule(protocols: str, verdict: str) -> str:
            parts = [
                _link(family, self.source, self.target),
                f"meta l4proto {protocols}",
                "ct direction original" if self.established else "ct state new",
                f"th dport {_range(self.ports)}" if self.ports else "",
                f"th dport != {_range(self.except_ports)}" if self.except_ports else "",
            ]
            return " ".join([*parts, verdict])

        resets = [rule("tcp", _RESET)] if self.how == "refuse" and self.protocol != "udp" else []
        others = rule(self.protocol or "{ tcp, udp }", f"{HIT} {_VERDICTS[self.how][family]}")
        return {"filter": [*resets, others]}

    def subject(self) -> object:
        return _first(self.target or self.source)

    def what(self) -> str:
        which = f"port {_range(self.ports)}" if self.ports else "all ports"
        which += f" but {_range(self.except_ports)}" if self.except_ports else ""
        which += f" over {self.protocol}" if self.protocol else ""
        return f"block ({self.how}) of {which} {_names(self.source)} -> {_names(self.target)}"


class _Between(PacketFault):
    one: Sources
    other: Targets = None

    def sides(self) -> Sequence[Hosts]:
        return [self.one, self.other]

    def _both_ways(self, family: Family) -> list[str]:
        return [_link(family, self.one, self.other), _link(family, self.other, self.one)]

    def subject(self) -> object:
        return _first(self.one)


class Partition(_Between):
    """Drops every packet between them, or only those from `one`. DNS keeps working."""

    kind = "partition"
    drops = True
    _: KW_ONLY
    one_way: bool = False

    def table(self, family: Family) -> Table:
        links = self._both_ways(family)[: 1 if self.one_way else 2]
        return {"filter": [f"{link} {HIT} drop" for link in links]}

    def what(self) -> str:
        arrow = "->" if self.one_way else "<->"
        return f"partition {_names(self.one)} {arrow} {_names(self.other)}"


class Loss(_Between):
    """Drops a random share of the packets in both directions."""

    kind = "loss"
    real_time = True
    _: KW_ONLY
    percent: Annotated[Amount, Field(le=100)]

    def table(self, family: Family) -> Table:
        chance = f"numgen random mod 100 < {self.percent}"
        return {"filter": [f"{link} {chance} {HIT} drop" for link in self._both_ways(family)]}

    def what(self) -> str:
        return f"{self.percent}% loss {_names(self.one)} <-> {_names(self.other)}"


class MtuBlackHole(_Between):
    """Drops every packet of more than `size` bytes between them, and tells neither.

    Connections open and small messages pass, as through a tunnel whose ICMP is filtered out.
    """

    kind = "mtu_black_hole"
    drops = True
    _: KW_ONLY
    size: Annotated[Amount, Field(lt=1500)] = 1400

    def table(self, family: Family) -> Table:
        too_big = f"meta length > {self.size}"
        return {"filter": [f"{link} {too_big} {HIT} drop" for link in self._both_ways(family)]}

    def what(self) -> str:
        return f"black hole above {self.size} bytes {_names(self.one)} <-> {_names(self.other)}"


class Nat(PacketFault):
    """Hides a host behind the fault's `address`, of which only `forward` ports lead back."""

    kind = "nat"
    drops = True
    words = "NAT of {host} behind {address}"
    host: Host
    _: KW_ONLY
    forward: Ports = None

    def sides(self) -> Sequence[Hosts]:
        return [self.host]

    def apply(self) -> None:
        self._public = self.spare_addresses(self.host)
        self.address = self._public[0]
        self.lab.fabric.name_host(self.host.name, self._public)
        if self.host.placement.security == "host":
            # Its peers see only the gateway, so a pool that goes by names must admit that one.
            self.lab.fabric.dns.publish({f"nat.{self.host.fqdn}": self._public})
        super().apply()

    def table(self, family: Family) -> Table:
        (public,), (private,) = only(family, self._public), _addresses(family, self.host)
        inward = f"{IP[family]} daddr {public} meta l4proto {{ tcp, udp }} th dport"
        forwarded = [_range(self.forward)] if self.forward else []
        return {
            "filter": [f"{_link(family, None, self.host)} ct state new {HIT} drop"],
            "redirect": [f"{inward} {ports} {HIT} dnat to {private}" for ports in forwarded],
            "disguise": [f"{_link(family, self.host, None)} {HIT} snat to {public}"],
        }


class ForgetIdle(PacketFault):
    """A firewall that silently drops a TCP connection once it has been idle for so long."""

    kind = "forget_idle"
    real_time = True
    words = "firewall {one} <-> {other} that forgets a connection idle for {seconds} s"
    one: Host
    other: Peer
    _: KW_ONLY
    seconds: Annotated[Amount, Field(le=86_400)]

    def sides(self) -> Sequence[Hosts]:
        return [self.one, self.other]

    def table(self, family: Family) -> Table:
        both, ip = [self.one, self.other], IP[family]
        known = [
            f"{caller.address_in(family)} . {each.source_port}"
            for caller, callee in (both, both[::-1])
            for each in self.lab.connections(caller, callee)
            if each.is_open and each.family == family
        ]
        elements = f"elements = {any_of(dict.fromkeys(known))};" if known else ""
        memory = f"type {family}_addr . inet_service; flags dynamic, timeout"
        link = f"{_link(family, both, both)} meta l4proto tcp"
        opener, answered = f"{ip} saddr . tcp sport", f"{ip} daddr . tcp dport"
        return {
            "declarations": [f"set live {{ {memory}; timeout {self.seconds}s; {elements} }}"],
            "filter": [
                f"{link} tcp flags syn / syn,ack update @live {{ {opener} }} accept",
                f"{link} ct direction original {opener} @live update @live {{ {opener} }} accept",
                f"{link} ct direction reply {answered} @live update @live {{ {answered} }} accept",
                f"{link} {HIT} drop",
            ],
        }
