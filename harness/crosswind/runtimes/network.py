"""What a runtime gives a lab: a router that leads nowhere, and hosts wired to it."""

import itertools
import socket
from abc import ABC, abstractmethod
from pathlib import Path

from crosswind.builds.build import Build
from crosswind.model.placement import Placement
from crosswind.model.variants import Network as Stack
from crosswind.runtimes.addresses import GATEWAYS, ROUTER_LINK_LOCAL, addresses_on, only
from crosswind.runtimes.host import Host

GATEWAY = GATEWAYS["ipv4"]
#: What makes a network a router that passes on any packet, and answers each that it cannot.
_SYSCTLS = {
    "net.ipv4.ip_forward": "1",
    "net.ipv4.icmp_ratemask": "0",
    "net.ipv4.conf.default.arp_notify": "1",
    # Some kernels would let the relay swallow 32 MB, and a slow link would not hold its sender up.
    "net.ipv4.tcp_rmem": "4096 131072 1048576",
    **{
        f"net.ipv4.conf.{interfaces}.{setting}": "0"
        for interfaces in ("all", "default")
        for setting in ("rp_filter", "arp_ignore", "send_redirects")
    },
}
#: What lets a network have IPv6 addresses, whatever the machine or an engine prefers.
WITH_IPV6 = {f"net.ipv6.conf.{interfaces}.disable_ipv6": "0" for interfaces in ("all", "default")}
_IPV6_SYSCTLS = {**WITH_IPV6, "net.ipv6.conf.all.forwarding": "1", "net.ipv6.icmp.ratelimit": "0"}


class Network(ABC):
    """Each host is behind an interface of its own on the router."""

    #: The router's own address: every host's gateway and name server.
    gateway = GATEWAY
    #: Where the router finds the Toxiproxy server.
    toxiproxy: str
    #: Whether the router is to pass IPv6 too. Without that, a lab needs no IPv6 of the kernel.
    ipv6 = False

    def __init__(self) -> None:
        self._numbers = itertools.count()

    @abstractmethod
    def start_router(self, agent: Path) -> socket.socket:
        """Starts the router and runs the Python package `agent` on it, as `python -m` would.

        The socket is the agent's standard input and output. The router has `ip`, `nft` and
        `dnsmasq` on its PATH, forwards packets, and may administer its own network.
        """

    @abstractmethod
    def add_host(self, placement: Placement, build: Build) -> Host:
        """Starts a host whose only route leads to the router. Called from several threads."""

    @abstractmethod
    def router_root(self) -> str:
        """A path of this machine that leads to the router's files, with a /proc of its own."""

    @abstractmethod
    def close(self) -> None:
        """Removes the router, after the caller has closed the hosts. May be called twice."""

    def router_sysctls(self) -> dict[str, str]:
        return _SYSCTLS | _IPV6_SYSCTLS if self.ipv6 else _SYSCTLS

    def router_addressing(self) -> list[str]:
        """`ip` commands."""
        addresses = [GATEWAY, f"{GATEWAYS['ipv6']} nodad"] if self.ipv6 else [GATEWAY]
        return ["link set lo up", *(f"address add {each} dev lo" for each in addresses)]

    def allocate(self, stack: Stack = "ipv4") -> tuple[str, str]:
        """The name of a new interface on the router, and the `address` of the host behind it."""
        number = next(self._numbers)
        address = f"10.77.{number // 250 + 1}.{number % 250 + 1}"
        return f"host{number}", addresses_on(stack, address)[0]

    def route_commands(self, interface: str, address: str, stack: Stack = "ipv4") -> list[str]:
        commands = [f"link set {interface} addrgenmode none", f"link set {interface} up"]
        for each in only("ipv4", addresses := addresses_on(stack, address)):
            commands.append(f"route add {each} dev {interface} src {GATEWAY}")
        for each in only("ipv6", addresses):
            commands.append(f"address add {ROUTER_LINK_LOCAL}/64 dev {interface} nodad")
            commands.append(f"route add {each} dev {interface}")
        return commands
