"""Gives a lab its network, and each placement its host, from the runtime that it names."""

import dataclasses
from functools import cached_property

from crosswind.builds.build import Build, Progress
from crosswind.model.errors import Unavailable, UsageError
from crosswind.model.files import suggest
from crosswind.model.placement import Placement, place
from crosswind.model.platforms import LINUX, Platform, Target
from crosswind.model.site import NO_SITE, Site
from crosswind.model.topology import Topology
from crosswind.model.variants import Variant
from crosswind.runtimes.catalogue import GUEST_NAMES, GUEST_RUNTIMES, LAB_RUNTIMES
from crosswind.runtimes.choosing import Choice, choose_runtime
from crosswind.runtimes.network import Network
from crosswind.runtimes.runtime import Resources, Runtime
from crosswind.system.cache import Cache


class Runtimes:
    def __init__(
        self, chosen: str | None, cache: Cache, progress: Progress, site: Site = NO_SITE
    ) -> None:
        self.resources = Resources(site, cache, progress)
        self.for_labs = [kind(self.resources) for kind in LAB_RUNTIMES]
        self._for_guests = [kind(self.resources) for kind in GUEST_RUNTIMES]
        self._by_name = {
            (runtime.name, platform): runtime
            for runtime in (*self.for_labs, *self._for_guests)
            for platform in runtime.platforms
        }
        self._chosen = chosen
        self._prepared = False

    @cached_property
    def _choice(self) -> Choice:
        """A runtime that the user named is never exchanged for another."""
        return choose_runtime([each for each in self.for_labs if self._chosen in (None, each.name)])

    @property
    def usual(self) -> str:
        """The name of the router's runtime, which is also that of each host that names no other."""
        return self._chosen or self._choice.runtime.name

    def of(self, placement: Placement) -> Runtime:
        return self._by_name[placement.runtime, placement.platform]

    def guest_targets(self) -> list[Target]:
        """Where a test with the `vm` marker is repeated, beside the usual runtime."""
        return [
            Target(platform, runtime.name)
            for runtime in self._for_guests
            for platform in runtime.platforms
            if platform in LINUX and not runtime.lacks(platform)
        ]

    def place(
        self, topology: Topology, target: Target, usual: Platform, variant: Variant
    ) -> list[Placement]:
        for key, group in topology.hosts.items():
            if group.runtime not in (None, *GUEST_NAMES):
                fix = suggest(group.runtime, GUEST_NAMES)
                raise UsageError(f"hosts.{key}.runtime: unknown value {group.runtime!r}; {fix}")
        return [self._settle(each) for each in place(topology, target, self.usual, usual, variant)]

    def _settle(self, placement: Placement) -> Placement:
        runtime = self.of(placement)
        if runtime.fallback and runtime.lacks(placement.platform):
            moved = dataclasses.replace(placement, runtime=runtime.fallback)
            if not self.of(moved).lacks(moved.platform):
                return moved
        return placement

    def lacks(self, placement: Placement) -> str | None:
        """What the user did not supply. A host that lacks something does not apply to the run."""
        runtime = self.of(placement)
        if lack := runtime.lacks(placement.platform):
            return lack
        if runtime.execute_only and placement.roles != ("execute",):
            return f"a {placement.platform.family.title()} host can only be an execute host"
        if runtime.joins != self.usual:
            return f"a host on the {runtime.name} runtime joins only a lab of {runtime.joins}s"
        return None

    def prepare(self) -> None:
        """Gets what the usual runtime needs, or raises `Unavailable` with the remedy."""
        if self._choice.problem:
            raise Unavailable(self._choice.problem)
        if self._prepared:
            return
        if not self._chosen:
            self.resources.progress(f"using {self._choice.reason}")
        self._choice.runtime.prepare()
        self._prepared = True

    def prepare_build(self, build: Build, name: str | None = None) -> None:
        """For the runtime of that name, or the usual one, if this run's labs can use it."""
        runtime = self._by_name.get((name or self.usual, build.platform))
        if runtime and runtime.joins == self.usual:
            runtime.prepare_build(build)

    def open_network(self) -> Network:
        self.prepare()
        return self._choice.runtime.open_network()
