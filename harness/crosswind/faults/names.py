"""Faults of DNS. Each counts the queries that it answers. `seen_by` narrows it to some hosts."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, field
from ipaddress import ip_address
from typing import Annotated

from pydantic import AfterValidator, Field

from crosswind.condor.node import Node
from crosswind.fabric.zone import NoAnswer, Override, Records
from crosswind.faults.fault import Delay, FamilyFault, Host, Peer
from crosswind.faults.kinds import Named
from crosswind.model.errors import HarnessError
from crosswind.model.placement import DOMAIN
from crosswind.runtimes.addresses import Family, family_of

Viewers = Named | Sequence[Named] | None
#: For a fault that need be about no host, a plan's `host` is the one that sees it.
Viewer = Annotated[Viewers, Field(alias="host")]
DnsName = Annotated[str, Field(max_length=253, pattern=r"^[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*$")]


def _both_ways(name: str, host: Node) -> Records:
    return {name: host.addresses, **dict.fromkeys(host.addresses, name)}


class NameFault(FamilyFault):
    """It lays its own records over the lab's zone."""

    _: KW_ONLY
    seen_by: Viewers = None

    def records(self) -> Records:
        return {}

    def delay(self) -> float:
        return 0

    def _viewers(self) -> Sequence[Node]:
        return [self.seen_by] if isinstance(self.seen_by, Node) else self.seen_by or []

    def apply(self) -> None:
        addresses = frozenset(each for viewer in self._viewers() for each in viewer.addresses)
        self._override = Override(self.records(), addresses or None, self.delay(), self.families())
        self.lab.fabric.dns.add(self._override)

    def prove(self) -> int:
        return self.lab.fabric.dns.hits(self._override)

    def undo(self) -> None:
        self.lab.fabric.dns.remove(self._override)

    def subject(self) -> object:
        return getattr(self, "host", None) or next(iter(self._viewers()), "")

    def __repr__(self) -> str:
        viewers = ", ".join(map(str, self._viewers()))
        return super().__repr__() + (f", as seen by {viewers}" if viewers else "")


class DnsMismatch(NameFault):
    """The host's address leads to `name`, and `name` does not lead back to that address."""

    kind = "dns_mismatch"
    words = "reverse DNS of {host} says {name}"
    host: Host
    _: KW_ONLY
    name: DnsName = f"stranger.{DOMAIN}"

    def records(self) -> Records:
        records: dict[str, str | tuple[str, ...]] = dict.fromkeys(self.host.addresses, self.name)
        if self.name not in [node.fqdn for node in self.lab.nodes]:
            records[self.name] = self.spare_addresses(self.host)
        return records


class DnsWrong(NameFault):
    """The host's name leads to `address`; unset, to one that no host has."""

    kind = "dns_wrong"
    words = "DNS of {host} says {address}"
    host: Host
    _: KW_ONLY
    address: Annotated[str, AfterValidator(lambda text: str(ip_address(text)))] = ""

    def families(self) -> tuple[Family, ...]:
        if self.family not in (None, given := family_of(self.address)):
            raise HarnessError(f"{self}: that address is of the other family")
        return tuple(dict.fromkeys([*super().families(), given]))

    def apply(self) -> None:
        self._addresses = (self.address,) if self.address else self.spare_addresses(self.host)
        self.address = self._addresses[0]
        super().apply()

    def records(self) -> Records:
        return {self.host.fqdn: self._addresses}


class DnsMoved(NameFault):
    """The host's name passes to another host, in both directions."""

    kind = "dns_moved"
    words = "DNS of {host} moved to {to}"
    host: Host
    _: KW_ONLY
    to: Peer

    def records(self) -> Records:
        return _both_ways(self.host.fqdn, self.to)


class DnsAlias(NameFault):
    """The host's address leads to another name, which does lead back."""

    kind = "dns_alias"
    words = "DNS calls {host} {name}"
    host: Host
    _: KW_ONLY
    name: DnsName

    def records(self) -> Records:
        return _both_ways(self.name, self.host)


class DnsMissing(NameFault):
    """The host's name, its address, or both have no record."""

    kind = "dns_missing"
    host: Host
    _: KW_ONLY
    forward: bool = True
    #: A plan's own `reverse` is about CCB.
    reverse: Annotated[bool, Field(alias="backward")] = True

    def records(self) -> Records:
        keys = [self.host.fqdn] * self.forward + [*self.host.addresses] * self.reverse
        return dict.fromkeys(keys, NoAnswer.MISSING)

    def what(self) -> str:
        ways = ["forward"] * self.forward + ["reverse"] * self.reverse
        return f"no {' or '.join(ways)} DNS record for {self.host}"


class DnsFailing(NameFault):
    """Look-ups of one host, or of all, end in a temporary failure."""

    kind = "dns_failing"
    host: Annotated[Named | None, Field(alias="of")] = None
    _: KW_ONLY
    seen_by: Viewer = None

    def records(self) -> Records:
        hosts = [self.host] if self.host else self.lab.nodes
        # A resolver tries each name bare and in the search domain, and the last answer counts.
        names = [name for each in hosts for name in (each.name, each.fqdn, f"{each.fqdn}.{DOMAIN}")]
        addresses = [address for each in hosts for address in each.addresses]
        return dict.fromkeys([*names, *addresses], NoAnswer.FAILING)

    def what(self) -> str:
        return f"DNS fails for {self.host or 'every host'}"


class DnsSlow(NameFault):
    """Every answer is right, but so many seconds late."""

    kind = "dns_slow"
    real_time = True
    words = "DNS answers {seconds:g} s late"
    _: KW_ONLY
    seconds: Delay
    seen_by: Viewer = None
    #: A resolver asks for both kinds of address at once, and waits for both answers.
    family: None = field(default=None, init=False)

    def delay(self) -> float:
        return self.seconds
