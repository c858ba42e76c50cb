"""Gives a lab its network, and each placement its host, from the runtime that it names."""

from functools import cached_property

from crosswind.builds.build import Build, Progress
from crosswind.builds.cache import Cache
from crosswind.builds.toxiproxy import prepare_toxiproxy
from crosswind.condor.dialect import Dialect
from crosswind.condor.posix import PosixDialect
from crosswind.hosts.host import Host
from crosswind.hosts.namespace import NamespaceNetwork, check_namespaces
from crosswind.hosts.network import Network
from crosswind.model.errors import Unavailable
from crosswind.model.placement import Placement
from crosswind.model.platforms import RuntimeName


class Runtimes:
    def __init__(self, chosen: RuntimeName | None, cache: Cache, progress: Progress) -> None:
        #: Of the router, and of every host that names no other.
        self.usual: RuntimeName = chosen or "namespace"
        self._cache = cache
        self._progress = progress

    def lacks(self, placement: Placement) -> str | None:
        """What the user did not supply. A host that lacks something does not apply to the run."""
        if placement.runtime != self.usual:
            return f"no machine for a {placement.platform} host on the {placement.runtime} runtime"
        return None

    @cached_property
    def _problem(self) -> str | None:
        try:
            check_namespaces()
        except Unavailable as error:
            return str(error)
        return None

    def prepare(self) -> None:
        """Gets what the usual runtime needs, or raises `Unavailable` with the remedy."""
        if self._problem:
            raise Unavailable(self._problem)
        prepare_toxiproxy(self._cache, self._progress)

    def open_network(self) -> Network:
        self.prepare()
        return NamespaceNetwork(prepare_toxiproxy(self._cache, self._progress))

    def add_host(self, network: Network, placement: Placement, build: Build) -> Host:
        return network.add_host(placement, build)

    def dialect(self, host: Host, build: Build) -> Dialect:
        return PosixDialect(host, build)
