"""What a runtime is: one way of making a lab's hosts. `catalogue.py` lists them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from crosswind.builds.build import Build, Progress
from crosswind.model.placement import Placement
from crosswind.model.platforms import LINUX, Platform
from crosswind.model.site import Site
from crosswind.runtimes.host import Host
from crosswind.runtimes.network import Network
from crosswind.system.cache import Cache


@dataclass(frozen=True)
class Resources:
    """What a run gives each of its runtimes."""

    site: Site
    cache: Cache
    progress: Progress


class Runtime(Protocol):
    """Every run makes every runtime, so one imports a slow library only where it uses it."""

    #: As topologies, test ids and results spell it. Runtimes for other platforms may share it.
    name: ClassVar[str]
    platforms: ClassVar[Sequence[Platform]] = LINUX
    #: The runtime whose router its hosts can be wired to.
    joins: ClassVar[str] = "namespace"
    #: The runtime that takes its hosts when the user has supplied only that one.
    fallback: ClassVar[str | None] = None
    execute_only: ClassVar[bool] = False
    #: Whether its hosts can have IPv6 addresses.
    has_ipv6: ClassVar[bool] = True

    resources: Resources

    def __init__(self, resources: Resources) -> None:
        self.resources = resources

    def lacks(self, platform: Platform) -> str | None:
        """What the user would have to supply for a host of this platform."""
        return None

    def prepare_build(self, build: Build) -> None:
        """Does ahead of time what the build's first host would have to wait for."""
        return

    def add_host(self, network: Network, placement: Placement, build: Build) -> Host:
        """Starts a host whose only route leads to the router. Called from several threads."""


class LabRuntime(Runtime, Protocol):
    """One that makes the router too, and so can hold a whole lab. `--runtime` chooses these."""

    def check(self) -> str:
        """What it would run on here. Raises `Unavailable`, with the remedy, if it cannot work."""

    def prepare(self) -> None:
        """Gets what its first lab needs."""

    def open_network(self) -> Network: ...

    def add_host(self, network: Network, placement: Placement, build: Build) -> Host:
        return network.add_host(placement, build)
