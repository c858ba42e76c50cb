"""Whether a lab can have its address families, and whether HTCondor then used them."""

from collections.abc import Sequence

from crosswind.condor.config import managers_of
from crosswind.fabric.connections import Connection
from crosswind.fabric.fabric import Fabric
from crosswind.lab.runtimes import Runtimes
from crosswind.model.errors import HarnessError, NotApplicable, UsageError
from crosswind.model.placement import Placement
from crosswind.runtimes.addresses import FAMILIES, Family
from crosswind.waiting.waits import stretched, ticks

#: How long after a short test a daemon may still be on its way to its first update.
_FIRST_UPDATE = 20


def _shared(one: Placement, other: Placement) -> set[Family]:
    return {*FAMILIES[one.network]} & {*FAMILIES[other.network]}


def check_possible(placements: Sequence[Placement], runtimes: Runtimes) -> None:
    for host in placements:
        if host.network != "ipv4" and not runtimes.of(host).has_ipv6:
            raise NotApplicable(f"a {host.platform} host on the {host.runtime} runtime has no IPv6")
    for host in placements:
        managers = managers_of(host.pool, placements)
        if not any(_shared(host, manager) for manager in managers):
            raise UsageError(
                f"{host.name} is on {host.network} and its manager {managers[0].name} on "
                f'{managers[0].network}, so they cannot talk; give the manager network = "dual"'
            )


def expected(started: Sequence[Placement]) -> set[Family]:
    """The families in which hosts that are not just IPv4 have to have reached their managers."""
    families: set[Family] = set()
    for host in (each for each in started if each.network != "ipv4"):
        for manager in (each for each in managers_of(host.pool, started) if each is not host):
            shared = _shared(host, manager)
            # Of a dual-stack host's daemons, only the schedd prefers IPv4.
            both = len(shared) == 1 or "submit" in host.roles
            families |= shared if both else shared & {"ipv6"}
    return families


def unproven(started: Sequence[Placement], connections: Sequence[Connection]) -> list[Family]:
    used = {each.family for each in connections if each.command is not None}
    return sorted(expected(started) - used)


def prove(started: Sequence[Placement], fabric: Fabric) -> None:
    """Raises `HarnessError` unless the wire tap has read a command in each expected family."""
    if not expected(started):
        return
    for _ in ticks(stretched(_FIRST_UPDATE)):
        if not (missing := unproven(started, fabric.connections())):
            return
    raise HarnessError(
        f"no HTCondor command crossed the router over {' or '.join(missing)}, so the test proves "
        "nothing about this network; look for a setting such as ENABLE_IPV6 or NETWORK_INTERFACE"
    )
