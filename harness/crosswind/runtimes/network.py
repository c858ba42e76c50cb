"""What a runtime gives a lab: a router that leads nowhere, and hosts wired to it."""

import itertools
import socket
from abc import ABC, abstractmethod
from pathlib import Path

from crosswind.builds.build import Build
from crosswind.model.placement import Placement
from crosswind.runtimes.host import Host

GATEWAY = "10.77.0.1"
#: What makes a network a router that passes on any packet, and answers each that it cannot.
ROUTER_SYSCTLS = {
    "net.ipv4.ip_forward": "1",
    "net.ipv4.icmp_ratemask": "0",
    "net.ipv4.conf.default.arp_notify": "1",
    **{
        f"net.ipv4.conf.{interfaces}.{setting}": "0"
        for interfaces in ("all", "default")
        for setting in ("rp_filter", "arp_ignore", "send_redirects")
    },
}


class Network(ABC):
    """Each host is behind an interface of its own on the router."""

    #: The router's own address: every host's gateway and name server.
    gateway = GATEWAY
    #: Where the router finds the Toxiproxy server.
    toxiproxy: str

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
    def close(self) -> None:
        """Removes the router, after the caller has closed the hosts. May be called twice."""

    def allocate(self) -> tuple[str, str]:
        """The name of a new interface on the router, and an address for the host behind it."""
        number = next(self._numbers)
        return f"host{number}", f"10.77.{number // 250 + 1}.{number % 250 + 1}"

    def route_commands(self, interface: str, address: str) -> list[str]:
        return [
            f"link set {interface} addrgenmode none",
            f"link set {interface} up",
            f"route add {address} dev {interface} src {GATEWAY}",
        ]
