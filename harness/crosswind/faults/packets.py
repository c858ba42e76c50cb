"""Faults of the packet filter. Each counts the packets that it affects."""

from collections.abc import Sequence
from typing import Literal

from crosswind.condor.node import Node
from crosswind.fabric.packet_filter import HIT, any_of
from crosswind.faults.fault import Fault, Ledger

#: One host, several, or None for all.
Hosts = Node | Sequence[Node] | None
#: One port, a first and a last, or None for all.
Ports = int | tuple[int, int] | None
How = Literal["drop", "refuse", "unreachable"]

_VERDICTS: dict[How, str] = {
    "drop": "drop",
    "refuse": "reject with icmp type port-unreachable",
    "unreachable": "reject with icmp type host-prohibited",
}


def _each(hosts: Node | Sequence[Node]) -> Sequence[Node]:
    return [hosts] if isinstance(hosts, Node) else hosts


def _names(hosts: Hosts) -> str:
    if hosts is None:
        return "any host"
    names = [host.name for host in _each(hosts)]
    return ", ".join(names) if len(names) < 4 else f"{len(names)} hosts"


def _range(ports: int | tuple[int, int]) -> str:
    return str(ports) if isinstance(ports, int) else "{}-{}".format(*ports)


class PacketFaults(Ledger):
    def block(
        self,
        source: Hosts,
        target: Hosts,
        *,
        ports: Ports = None,
        except_ports: Ports = None,
        how: How = "drop",
        protocol: Literal["tcp", "udp"] | None = None,
        established: bool = False,
    ) -> Fault:
        """A firewall against new connections in one direction, and `established` ones too.

        The caller hears nothing ("drop"), errno 111 ("refuse") or errno 113 ("unreachable").
        """
        match = [
            self._link(source, target),
            f"meta l4proto {protocol or '{ tcp, udp }'}",
            "ct direction original" if established else "ct state new",
            f"th dport {_range(ports)}" if ports else "",
            f"th dport != {_range(except_ports)}" if except_ports else "",
        ]
        which = f"port {_range(ports)}" if ports else "all ports"
        which += f" but {_range(except_ports)}" if except_ports else ""
        which += f" over {protocol}" if protocol else ""
        description = f"block ({how}) of {which} {_names(source)} -> {_names(target)}"
        rule = f"{' '.join(match)} {HIT} {_VERDICTS[how]}"
        return self._rules("block", target or source, description, filter=[rule])

    def partition(self, one: Hosts, other: Hosts = None, *, one_way: bool = False) -> Fault:
        """Drops every packet between them, or only those from `one`. DNS keeps working."""
        links = [self._link(one, other), *([] if one_way else [self._link(other, one)])]
        description = f"partition {_names(one)} {'->' if one_way else '<->'} {_names(other)}"
        return self._rules("partition", one, description, filter=[f"{e} {HIT} drop" for e in links])

    def loss(self, one: Hosts, other: Hosts = None, *, percent: int) -> Fault:
        """Drops a random share of the packets in both directions."""
        links = (self._link(one, other), self._link(other, one))
        rules = [f"{link} numgen random mod 100 < {percent} {HIT} drop" for link in links]
        description = f"{percent}% loss {_names(one)} <-> {_names(other)}"
        return self._rules("loss", one, description, filter=rules)

    def nat(self, host: Node, *, forward: Ports = None) -> Fault:
        """Hides a host behind the fault's `address`, of which only `forward` ports lead back."""
        fabric = self.lab.fabric
        public = fabric.spare_address()
        fabric.host_names[public] = host.name
        forwarding = f"ip daddr {public} meta l4proto {{ tcp, udp }} th dport"
        fault = self._rules(
            "nat",
            host,
            f"NAT of {host} behind {public}",
            filter=[f"{self._link(None, host)} ct state new {HIT} drop"],
            redirect=[f"{forwarding} {_range(forward)} {HIT} dnat to {host.address}"]
            if forward
            else [],
            disguise=[f"{self._link(host, None)} {HIT} snat to {public}"],
        )
        fault.address = public
        return fault

    def forget_idle(self, one: Node, other: Node, *, seconds: int) -> Fault:
        """A firewall that silently drops a TCP connection once it has been idle for so long."""
        known = [
            f"{caller.address} . {each.source_port}"
            for caller, callee in ((one, other), (other, one))
            for each in self.lab.connections(caller, callee)
            if each.is_open
        ]
        elements = f"elements = {any_of(dict.fromkeys(known))};" if known else ""
        memory = "type ipv4_addr . inet_service; flags dynamic, timeout"
        link = f"{self._link([one, other], [one, other])} meta l4proto tcp"
        opener, answered = "ip saddr . tcp sport", "ip daddr . tcp dport"
        return self._rules(
            "forget_idle",
            one,
            f"firewall {one} <-> {other} that forgets a connection idle for {seconds} s",
            f"set live {{ {memory}; timeout {seconds}s; {elements} }}",
            filter=[
                f"{link} tcp flags syn / syn,ack update @live {{ {opener} }} accept",
                f"{link} ct direction original {opener} @live update @live {{ {opener} }} accept",
                f"{link} ct direction reply {answered} @live update @live {{ {answered} }} accept",
                f"{link} {HIT} drop",
            ],
        )

    def _link(self, source: Hosts, target: Hosts) -> str:
        def addresses(hosts: Hosts) -> str:
            if hosts is None:
                return f"!= {self.lab.fabric.address}"
            return any_of(host.address for host in _each(hosts))

        return f"ip saddr {addresses(source)} ip daddr {addresses(target)}"

    def _rules(
        self, kind: str, hosts: Hosts, description: str, sets: str = "", **chains: Sequence[str]
    ) -> Fault:
        packet_filter = self.lab.fabric.filter
        table = packet_filter.add(sets, **chains)
        return self._add(
            kind,
            _each(hosts)[0] if hosts else "",
            description,
            lambda: packet_filter.hits(table),
            lambda: packet_filter.remove(table),
        )
