"""The container runtime: hosts and a router that are containers, on Docker or Podman."""

from contextlib import closing

from crosswind.builds.build import Build
from crosswind.builds.install.images import Images
from crosswind.builds.toxiproxy import prepare_toxiproxy
from crosswind.runtimes.container.network import ContainerNetwork, check_containers
from crosswind.runtimes.runtime import LabRuntime
from crosswind.system.containers.engine import Engine
from crosswind.system.containers.owner import remove_abandoned_containers


class ContainerRuntime(LabRuntime):
    name = joins = "container"

    def check(self) -> str:
        return check_containers()

    def prepare(self) -> None:
        cache, progress = self.resources.cache, self.resources.progress
        prepare_toxiproxy(cache, progress)
        with closing(Engine()) as engine:
            for name in remove_abandoned_containers(engine):
                progress(f"removed the container {name}, which a dead run left")
            Images(engine, cache, progress).router()

    def prepare_build(self, build: Build) -> None:
        with closing(Engine()) as engine:
            Images(engine, self.resources.cache, self.resources.progress).of_build(build)

    def open_network(self) -> ContainerNetwork:
        return ContainerNetwork(self.resources.cache, self.resources.progress)
