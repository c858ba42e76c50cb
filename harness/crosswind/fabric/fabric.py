"""One lab's router, as the rest of the harness sees it."""

import base64
import itertools
import json
from collections.abc import Iterable, Sequence

from crosswind.fabric.channel import AGENT, Channel
from crosswind.fabric.connections import Connection
from crosswind.fabric.detours import Detours
from crosswind.fabric.dns import Dns
from crosswind.fabric.packet_filter import PacketFilter
from crosswind.model.errors import HarnessError
from crosswind.model.variants import Network as Stack
from crosswind.runtimes.addresses import FAMILIES, addresses_on, family_of
from crosswind.runtimes.network import Network


class Fabric:
    def __init__(self, network: Network, *, ipv6: bool = False) -> None:
        network.ipv6 = ipv6
        #: Those that the router passes.
        self.families = FAMILIES["dual" if ipv6 else "ipv4"]
        self._channel = Channel(network.start_router(AGENT))
        self.filter = PacketFilter(self._channel, self.families)
        self.dns = Dns(self._channel, self.filter, self.families)
        self.detours = Detours(self._channel, self.filter, network.toxiproxy)
        #: The host behind each address that any host has had.
        self.host_names: dict[str, str] = {}
        self._connections: dict[int, Connection] = {}
        self._spares = itertools.count()

    def spare_addresses(self, stack: Stack) -> tuple[str, ...]:
        """Addresses that no host has. They are unreachable until they are routed."""
        number = next(self._spares)
        return addresses_on(stack, f"10.78.{number // 250}.{number % 250 + 1}")

    def spare_address(self) -> str:
        return self.spare_addresses("ipv4")[0]

    def name_host(self, name: str, addresses: Iterable[str]) -> None:
        self.host_names.update(dict.fromkeys(addresses, name))

    def route(self, addresses: Sequence[str], *, like: str) -> None:
        """Sends packets for `addresses` to the host that has the address `like`."""
        (route,) = json.loads(self._channel.run("ip", "-j", "route", "get", like))
        for address in addresses:
            self._channel.run("ip", "route", "replace", address, "dev", route["dev"])
        self.name_host(self.host_names[like], addresses)

    def rediscover(self, addresses: Iterable[str]) -> None:
        """Ends a search that began while they were away, whose failure would refuse new calls."""
        for address in addresses:
            self._channel.run("ip", "neighbour", "flush", "to", address)

    def connections(self) -> list[Connection]:
        """Everything that has crossed the router so far, oldest first."""
        for record in self._channel.call("connections"):
            record["family"] = family_of(record["source"])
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
