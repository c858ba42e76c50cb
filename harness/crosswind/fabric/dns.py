"""The lab's DNS: one dnsmasq for each view, with the packet filter choosing a host's view.

A change starts new servers, switches to them in one step and then stops the old ones, so that
no query goes unanswered in between.
"""

import itertools
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from crosswind.fabric import zone
from crosswind.fabric.channel import Channel
from crosswind.fabric.packet_filter import IP, PacketFilter
from crosswind.fabric.zone import Override
from crosswind.runtimes.addresses import GATEWAYS, Family, family_of, with_port

_OPTIONS = (
    *("--no-daemon", "--conf-file=-", "--no-resolv", "--no-hosts", "--no-poll"),
    *("--bind-interfaces", "--log-facility=-"),
)
_QUERY = re.compile(r"query\[(A|AAAA|PTR)\] (\S+) from (\S+)")


class Dns:
    def __init__(
        self, channel: Channel, packet_filter: PacketFilter, families: Sequence[Family]
    ) -> None:
        self._channel = channel
        self._filter = packet_filter
        self._families = families
        self._truth: dict[str, tuple[str, ...]] = {}
        self._hits: Counter[Override] = Counter()
        self._overrides: list[Override] = []
        #: The overrides that each running server applies.
        self._servers: dict[str, tuple[Override, ...]] = {}
        self._ports = itertools.cycle(range(20000, 30000))

    def publish(self, addresses: Mapping[str, str | tuple[str, ...]]) -> None:
        """Gives these names their forward and reverse records, in place of any they had."""
        for name, given in addresses.items():
            self._truth[name] = (given,) if isinstance(given, str) else given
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
            question = (query[2].lower(), query[1])
            answering = [override for override in overrides if question in override.answers][-1:]
            self._hits.update({*answering, *(each for each in overrides if each.delays(question))})

    def _serve(self) -> None:
        old, self._servers = self._servers, {}
        singled_out = sorted({viewer for each in self._overrides for viewer in each.viewers or ()})
        servers: dict[tuple[Override, ...], dict[Family, int]] = {}
        tables: dict[Family, dict[str, list[str]]] = {
            family: {"early": [], "redirect": []} for family in self._families
        }
        for viewer in (*singled_out, None):
            view = tuple(each for each in self._overrides if each.reaches(viewer))
            if view not in servers:
                servers[view] = self._start_server(view)
            for family in [family_of(viewer)] if viewer else self._families:
                ip, router, port = IP[family], GATEWAYS[family], servers[view][family]
                asker = f"{ip} saddr {viewer} " if viewer else ""
                query = f"{asker}{ip} daddr {router} udp dport 53"
                # Each server has a tracking zone of its own, so no query can stick to an old one.
                # Rewriting ports without tracking would do too, but a user namespace may not.
                tables[family]["early"].append(f"{query} ct original zone set {port} accept")
                tables[family]["redirect"].append(f"{query} dnat to {with_port(router, port)}")
        self._filter.put("dns", tables)
        for server, overrides in old.items():
            self._count(self._channel.call("stop_service", name=server), overrides)

    def _start_server(self, view: tuple[Override, ...]) -> dict[Family, int]:
        """Returns the port at which it answers in each family."""
        port = next(self._ports)
        listening = [f"--listen-address={GATEWAYS[family]}" for family in self._families]
        # Only a fault's hits are read from the log.
        logging = ["--log-queries"] if view else []
        self._channel.call(
            "start_service",
            name=(name := f"dnsmasq:{port}"),
            argv=["dnsmasq", *_OPTIONS, *listening, *logging, f"--port={port}"],
            stdin=zone.configuration(self._truth, view),
            ready="started, version",
        )
        self._servers[name] = view
        if delay := sum(override.delay for override in view):
            late = partial(self._channel.call, "delay_datagrams", port=port, seconds=delay)
            return {family: late(address=GATEWAYS[family]) for family in self._families}
        return dict.fromkeys(self._families, port)
