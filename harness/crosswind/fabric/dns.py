"""The lab's DNS: one dnsmasq for each view, with the packet filter choosing a host's view.

A change starts new servers, switches to them in one step and then stops the old ones, so that
no query goes unanswered in between.
"""

import itertools
import re
import time
from collections import Counter

from crosswind.fabric import zone
from crosswind.fabric.channel import Channel
from crosswind.fabric.packet_filter import PacketFilter
from crosswind.fabric.zone import Override

_OPTIONS = (
    *("--no-daemon", "--conf-file=-", "--no-resolv", "--no-hosts", "--no-poll"),
    *("--bind-interfaces", "--log-queries", "--log-facility=-"),
)
_QUERY = re.compile(r"query\[(A|PTR)\] (\S+) from (\S+)")


class Dns:
    def __init__(self, channel: Channel, packet_filter: PacketFilter, address: str) -> None:
        self._channel = channel
        self._filter = packet_filter
        self._address = address
        self._truth: dict[str, str] = {}
        self._hits: Counter[Override] = Counter()
        self._overrides: list[Override] = []
        #: The overrides that each running server applies.
        self._servers: dict[str, tuple[Override, ...]] = {}
        self._ports = itertools.cycle(range(20000, 30000))

    def publish(self, addresses: dict[str, str]) -> None:
        """Gives these names their forward and reverse records, in place of any they had."""
        self._truth.update(addresses)
        self._serve()

    def add(self, override: Override) -> None:
        self._overrides.append(override)
        self._serve()

    def remove(self, override: Override) -> None:
        self._overrides.remove(override)
        self._serve()

    def hits(self, override: Override) -> int:
        """How many queries have been answered differently, or late, because of it."""
        # dnsmasq logs a query before it answers, but the agent may not have read that yet.
        if not self._hits[override]:
            time.sleep(0.05)
        for server, overrides in self._servers.items():
            self._count(self._channel.call("service_output", name=server), overrides)
        return self._hits[override]

    def _count(self, log: list[str], overrides: tuple[Override, ...]) -> None:
        for query in filter(None, map(_QUERY.search, log)):
            key = query[2].lower()
            if query[1] == "PTR":
                key = ".".join(reversed(key.split(".")[:4]))
            answering = [override for override in overrides if key in override.records][-1:]
            self._hits.update({*answering, *(each for each in overrides if each.delay)})

    def _serve(self) -> None:
        old, self._servers = self._servers, {}
        singled_out = sorted({viewer for each in self._overrides for viewer in each.viewers or ()})
        ports: dict[tuple[Override, ...], int] = {}
        zones, steering = [], []
        for viewer in (*singled_out, None):
            view = tuple(each for each in self._overrides if each.reaches(viewer))
            if view not in ports:
                ports[view] = self._start_server(view)
            asker = f"ip saddr {viewer} " if viewer else ""
            query = f"{asker}ip daddr {self._address} udp dport 53"
            # Each server has a tracking zone of its own, so no query can stick to an old server.
            # Rewriting ports without tracking would do too, but a user namespace may not.
            zones.append(f"{query} ct original zone set {ports[view]} accept")
            steering.append(f"{query} dnat to {self._address}:{ports[view]}")
        self._filter.put("dns", early=zones, redirect=steering)
        for server, overrides in old.items():
            self._count(self._channel.call("stop_service", name=server), overrides)

    def _start_server(self, view: tuple[Override, ...]) -> int:
        port = next(self._ports)
        truth = {**self._truth, **{address: name for name, address in self._truth.items()}}
        self._channel.call(
            "start_service",
            name=(name := f"dnsmasq:{port}"),
            argv=["dnsmasq", *_OPTIONS, f"--listen-address={self._address}", f"--port={port}"],
            stdin=zone.configuration(truth, view),
            ready="started, version",
        )
        self._servers[name] = view
        if delay := sum(override.delay for override in view):
            late = self._channel.call(
                "delay_datagrams", address=self._address, port=port, seconds=delay
            )
            return int(late)
        return port
