"""Gives a lab its network, and each placement its host, from the runtime that it names."""

from contextlib import closing
from functools import cached_property

from crosswind.builds.build import Build, Progress
from crosswind.builds.install.images import Images
from crosswind.builds.toxiproxy import prepare_toxiproxy
from crosswind.condor.dialect import Dialect
from crosswind.condor.posix import PosixDialect
from crosswind.lab.choosing import Choice, choose_runtime
from crosswind.lab.machines import Machines
from crosswind.model.errors import Unavailable
from crosswind.model.placement import Placement
from crosswind.model.platforms import LINUX, RuntimeName
from crosswind.model.site import NO_SITE, Site
from crosswind.runtimes.container.network import ContainerNetwork
from crosswind.runtimes.host import Host
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.network import Network
from crosswind.system.cache import Cache
from crosswind.system.containers.engine import Engine
from crosswind.system.containers.owner import remove_abandoned_containers


class Runtimes:
    def __init__(
        self, chosen: RuntimeName | None, cache: Cache, progress: Progress, site: Site = NO_SITE
    ) -> None:
        self.machines = Machines(site, cache, progress)
        self._chosen = chosen
        self._cache = cache
        self._progress = progress
        self._prepared = False

    @cached_property
    def _choice(self) -> Choice:
        return choose_runtime(self._chosen)

    @property
    def usual(self) -> RuntimeName:
        """Of the router, and of every host that names no other."""
        return self._chosen or self._choice.runtime

    def lacks(self, placement: Placement) -> str | None:
        """What the user did not supply. A host that lacks something does not apply to the run."""
        if placement.runtime != self.usual:
            return self.machines.lacks(placement, self.usual)
        return None

    def prepare(self) -> None:
        """Gets what the usual runtime needs, or raises `Unavailable` with the remedy."""
        if self._choice.problem:
            raise Unavailable(self._choice.problem)
        if self._prepared:
            return
        if not self._chosen:
            self._progress(f"using {self._choice.reason}")
        prepare_toxiproxy(self._cache, self._progress)
        if self.usual == "container":
            with closing(Engine()) as engine:
                for name in remove_abandoned_containers(engine):
                    self._progress(f"removed the container {name}, which a dead run left")
                Images(engine, self._cache, self._progress).router()
        self._prepared = True

    def prepare_build(self, build: Build) -> None:
        """Does ahead of time what the build's first host would have to wait for."""
        if self.usual == "container" and build.platform in LINUX:
            with closing(Engine()) as engine:
                Images(engine, self._cache, self._progress).of_build(build)

    def open_network(self) -> Network:
        self.prepare()
        if self.usual == "container":
            return ContainerNetwork(self._cache, self._progress)
        return NamespaceNetwork(prepare_toxiproxy(self._cache, self._progress))

    def add_host(self, network: Network, placement: Placement, build: Build) -> Host:
        if placement.runtime != self.usual:
            return self.machines.add_host(network, placement, build)
        return network.add_host(placement, build)

    def dialect(self, host: Host, build: Build) -> Dialect:
        if build.platform in LINUX:
            return PosixDialect(host, build)
        return self.machines.windows_dialect(host, build)
