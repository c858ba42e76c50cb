"""What a runtime gives a lab: a router that leads nowhere, and hosts wired to it."""

import socket
from abc import ABC, abstractmethod
from pathlib import Path

from crosswind.builds.build import Build
from crosswind.hosts.host import Host
from crosswind.model.placement import Placement


class Network(ABC):
    #: The router's own address: every host's gateway and name server.
    gateway: str
    #: Where the router finds the Toxiproxy server.
    toxiproxy: str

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
