"""One lab's router, as the rest of the harness sees it."""

import base64
import itertools
import json

from crosswind.fabric.channel import AGENT, Channel
from crosswind.fabric.connections import Connection
from crosswind.fabric.detours import Detours
from crosswind.fabric.dns import Dns
from crosswind.fabric.packet_filter import PacketFilter
from crosswind.model.errors import HarnessError
from crosswind.runtimes.network import Network


class Fabric:
    def __init__(self, network: Network) -> None:
        self.address = network.gateway
        self._channel = Channel(network.start_router(AGENT))
        self.filter = PacketFilter(self._channel)
        self.dns = Dns(self._channel, self.filter, self.address)
        self.detours = Detours(self._channel, self.filter, self.address, network.toxiproxy)
        #: The host behind each address that any host has had.
        self.host_names: dict[str, str] = {}
        self._connections: dict[int, Connection] = {}
        self._spares = itertools.count()

    def spare_address(self) -> str:
        """An address that no host has. It is unreachable until it is routed."""
        number = next(self._spares)
        return f"10.78.{number // 250}.{number % 250 + 1}"

    def route(self, address: str, *, like: str) -> None:
        """Sends packets for `address` to the host that has the address `like`."""
        (route,) = json.loads(self._channel.run("ip", "-j", "route", "get", like))
        self._channel.run("ip", "route", "replace", address, "dev", route["dev"])
        self.host_names[address] = self.host_names[like]

    def connections(self) -> list[Connection]:
        """Everything that has crossed the router so far, oldest first."""
        for record in self._channel.call("connections"):
            for end in ("source", "target"):
                record[end] = self.host_names.get(record[end], record[end])
            self._connections[record["number"]] = Connection(**record)
        return [self._connections[number] for number in sorted(self._connections)]

    def start_capture(self) -> None:
        self._channel.call("start_capture")

    def captured(self) -> bytes:
        """A pcap file of all traffic since `start_capture`."""
        return base64.b64decode(self._channel.call("captured"))

    def sever(self, connections: list[Connection]) -> int:
        """Resets open connections, and returns how many were confirmed dead by both ends."""
        return len(self._channel.call("sever", numbers=[each.number for each in connections]))

    def check(self) -> None:
        """A test proves nothing if a part of the router died under it."""
        if dead := self._channel.call("dead_services"):
            raise HarnessError(f"on the router, {' and '.join(dead)} died")
