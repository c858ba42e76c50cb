"""Faults of DNS. Each counts the queries that it answers. `seen_by` narrows it to some hosts."""

from collections.abc import Sequence

from crosswind.condor.node import Node
from crosswind.fabric.zone import NoAnswer, Override, Records
from crosswind.faults.fault import Fault, Ledger
from crosswind.model.placement import DOMAIN

Viewers = Node | Sequence[Node] | None


class NameFaults(Ledger):
    def dns_mismatch(
        self, host: Node, *, name: str = f"stranger.{DOMAIN}", seen_by: Viewers = None
    ) -> Fault:
        """The host's address leads to `name`, and `name` does not lead back to that address."""
        records = {host.address: name}
        if name not in [node.fqdn for node in self.lab.nodes]:
            records[name] = self.lab.fabric.spare_address()
        words = f"reverse DNS of {host} says {name}"
        return self._override("dns_mismatch", host, words, records, seen_by)

    def dns_wrong(self, host: Node, *, address: str = "", seen_by: Viewers = None) -> Fault:
        """The host's name leads to `address`; unset, to one that no host has."""
        address = address or self.lab.fabric.spare_address()
        words = f"DNS of {host} says {address}"
        fault = self._override("dns_wrong", host, words, {host.fqdn: address}, seen_by)
        fault.address = address
        return fault

    def dns_moved(self, host: Node, *, to: Node, seen_by: Viewers = None) -> Fault:
        """The host's name passes to another host, in both directions."""
        records = {host.fqdn: to.address, to.address: host.fqdn}
        return self._override("dns_moved", host, f"DNS of {host} moved to {to}", records, seen_by)

    def dns_alias(self, host: Node, *, name: str, seen_by: Viewers = None) -> Fault:
        """The host's address leads to another name, which does lead back."""
        records = {host.address: name, name: host.address}
        return self._override("dns_alias", host, f"DNS calls {host} {name}", records, seen_by)

    def dns_missing(
        self, host: Node, *, forward: bool = True, reverse: bool = True, seen_by: Viewers = None
    ) -> Fault:
        keys = {"forward": host.fqdn * forward, "reverse": host.address * reverse}
        records = {key: NoAnswer.MISSING for key in keys.values() if key}
        words = f"no {' or '.join(way for way, key in keys.items() if key)} DNS record for {host}"
        return self._override("dns_missing", host, words, records, seen_by)

    def dns_failing(self, host: Node | None = None, *, seen_by: Viewers = None) -> Fault:
        """Look-ups of one host, or of all, end in a temporary failure."""
        hosts = [host] if host else self.lab.nodes
        # A resolver tries each name bare and in the search domain, and the last answer counts.
        names = [name for each in hosts for name in (each.name, each.fqdn, f"{each.fqdn}.{DOMAIN}")]
        records = dict.fromkeys([*names, *(each.address for each in hosts)], NoAnswer.FAILING)
        words = f"DNS fails for {host or 'every host'}"
        return self._override("dns_failing", host, words, records, seen_by)

    def dns_slow(self, *, seconds: float, seen_by: Viewers = None) -> Fault:
        words = f"DNS answers {seconds:g} s late"
        return self._override("dns_slow", None, words, {}, seen_by, seconds)

    def _override(
        self,
        kind: str,
        host: Node | None,
        description: str,
        records: Records,
        seen_by: Viewers,
        delay: float = 0,
    ) -> Fault:
        viewers = [seen_by] if isinstance(seen_by, Node) else seen_by
        addresses = frozenset(viewer.address for viewer in viewers) if viewers else None
        override, dns = Override(records, addresses, delay), self.lab.fabric.dns
        dns.add(override)
        if viewers:
            description += f", as seen by {', '.join(map(str, viewers))}"
        about = host or (viewers[0] if viewers else "")
        return self._add(
            kind, about, description, lambda: dns.hits(override), lambda: dns.remove(override)
        )
