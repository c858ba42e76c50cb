"""Decides which platform and runtime each host of a topology gets for one target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from crosswind.model.platforms import LINUX, PLATFORMS, Platform, RuntimeName, Target
from crosswind.model.topology import BuildName, HostGroup, Role, Topology
from crosswind.model.variants import Network, Security, Timers, Variant

DOMAIN = "lab.test"
_DEFAULT = Variant()


@dataclass(frozen=True)
class Placement:
    name: str
    #: The key in the topology's `[hosts]`, which a counted host's name extends.
    group: str
    pool: str
    roles: tuple[Role, ...]
    platform: Platform
    runtime: RuntimeName
    build: BuildName
    config: Mapping[str, Any]
    #: Whether this is the execute host that the test is about.
    subject: bool
    network: Network = "ipv4"
    security: Security = "idtokens"
    timers: Timers = "short"

    @property
    def fqdn(self) -> str:
        return f"{self.name}.{DOMAIN}"

    @property
    def variant(self) -> Variant:
        return Variant(network=self.network, security=self.security, timers=self.timers)

    def answers_to(self, word: str) -> bool:
        return word in (self.name, self.group, *self.roles)


def place(
    topology: Topology,
    target: Target,
    runtime: RuntimeName,
    usual: Platform = LINUX[0],
    variant: Variant = _DEFAULT,
) -> list[Placement]:
    """Hosts that name no platform run the target's.

    A Windows or VM target is given to one execute host alone. Where that leaves the others
    without a platform, they run `usual`.
    """
    rest = target.platform if target.platform in LINUX else usual
    other = next(platform for platform in reversed(LINUX) if platform != target.platform)
    hosts = [(name, key, g) for key, g in topology.hosts.items() for name in g.names(key)]
    subject = _subject([(name, group) for name, _, group in hosts], target)
    placements = []
    for name, key, group in hosts:
        if group.platform is None:
            platform = target.platform if name == subject else rest
        else:
            platform = other if group.platform == "other" else PLATFORMS[group.platform]
        special = group.runtime or (target.runtime if name == subject else None)
        pool = topology.pools[group.pool]
        placements.append(
            Placement(
                name=name,
                group=key,
                pool=group.pool,
                roles=tuple(group.roles),
                platform=platform,
                runtime=special or (runtime if platform in LINUX else "ssh"),
                build=group.build,
                config={**topology.config, **pool.config, **group.config},
                subject=name == subject,
                network=group.network or pool.network or variant.network,
                security=pool.security or variant.security,
                timers=variant.timers,
            )
        )
    return placements


def _subject(hosts: Sequence[tuple[str, HostGroup]], target: Target) -> str | None:
    executes = [(name, group) for name, group in hosts if "execute" in group.roles]
    fitting = [name for name, g in executes if g.platform in (None, target.platform.name)]
    return next(iter(fitting or [name for name, _ in executes]), None)
