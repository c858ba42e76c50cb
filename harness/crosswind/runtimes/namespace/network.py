"""A router and its hosts, each in Linux namespaces of its own."""

import socket
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from crosswind.builds.build import Build
from crosswind.model.errors import HarnessError
from crosswind.model.placement import Placement
from crosswind.runtimes.addresses import FAMILIES, ROUTER_LINK_LOCAL
from crosswind.runtimes.host import Host
from crosswind.runtimes.namespace.enclosure import Enclosure
from crosswind.runtimes.namespace.host import NamespaceHost
from crosswind.runtimes.namespace.limits import raise_file_limit
from crosswind.runtimes.network import GATEWAY, Network

#: All namespaces share the kernel's ARP table of 1,024, which is not ours to enlarge. Permanent
#: entries do not count against it, but they also make a dead host silent, not unreachable.
_HOSTS_WITH_ARP = 100
_NEXT_HOPS = {"ipv4": GATEWAY, "ipv6": ROUTER_LINK_LOCAL}


def _router_boot(sysctls: Mapping[str, str], addressing: Sequence[str]) -> str:
    settings = (f"echo {on} >/proc/sys/{name.replace('.', '/')}" for name, on in sysctls.items())
    steps = ["set -e", *settings, *(f"ip {command}" for command in addressing)]
    steps.append("mount -n -c -t proc proc /proc")
    return "\n".join([*steps, 'cd "$0"', "echo ready", 'exec "$@"'])


def _without_arp(interface: str, neighbours: Sequence[str], *, ours: int, theirs: int) -> list[str]:
    known = f"lladdr 02:00:00:00:00:0{theirs} dev {interface}"
    return [
        f"link set {interface} address 02:00:00:00:00:0{ours}",
        *(f"neighbour replace {neighbour} {known}" for neighbour in neighbours),
    ]


class NamespaceNetwork(Network):
    def __init__(self, toxiproxy: Path) -> None:
        super().__init__()
        raise_file_limit()
        self.toxiproxy = str(toxiproxy)
        self._router: Enclosure | None = None

    @property
    def router(self) -> Enclosure:
        if self._router is None:
            raise HarnessError("the router has not been started")
        return self._router

    def start_router(self, agent: Path) -> socket.socket:
        python = [sys.executable, "-S", "-m", agent.name]
        script = _router_boot(self.router_sysctls(), self.router_addressing())
        boot = ["sh", "-c", script, str(agent.parent), *python]
        self._router = Enclosure("the router", ["mount"], boot)
        return self._router.channel

    def router_root(self) -> str:
        return self.router.root

    def add_host(self, placement: Placement, build: Build) -> Host:
        interface, address = self.allocate(stack := placement.network)
        host = NamespaceHost(placement, build.root, address)
        try:
            cable = f"link add {interface} type veth peer name eth0 netns {host.enclosure.pid}"
            outside = [cable, *self.route_commands(interface, address, stack)]
            inside = []
            if int(interface.removeprefix("host")) >= _HOSTS_WITH_ARP:
                outside += _without_arp(interface, host.addresses, ours=1, theirs=2)
                routers = [_NEXT_HOPS[family] for family in FAMILIES[stack]]
                inside += _without_arp("eth0", routers, ours=2, theirs=1)
            self.router.ip(outside)
            host.settle("eth0", *inside)
        except BaseException:
            host.close()
            raise
        return host

    def close(self) -> None:
        if self._router:
            self._router.close()
