"""The hosts that leave a run's usual runtime: those in VMs and on a site's own machines.

paramiko is slow to load and most runs need none of this, so the drivers are imported late.
"""

import threading
from collections import Counter
from weakref import WeakKeyDictionary

from crosswind.builds.build import Build, Progress
from crosswind.builds.cache import Cache
from crosswind.hosts.host import Host
from crosswind.hosts.namespace import NamespaceNetwork
from crosswind.hosts.network import Network
from crosswind.model.errors import Unavailable
from crosswind.model.placement import Placement
from crosswind.model.platforms import LINUX, LINUX_I686, Platform, RuntimeName, Target
from crosswind.model.site import Site

RUNTIMES: tuple[RuntimeName, ...] = ("vm", "ssh")


class Machines:
    def __init__(self, site: Site, cache: Cache, progress: Progress) -> None:
        self.site = site
        self._cache = cache
        self._progress = progress
        self._attached: WeakKeyDictionary[Network, Counter[Platform]] = WeakKeyDictionary()
        self._counting = threading.Lock()

    def targets(self) -> list[Target]:
        """Where a test with the `vm` marker is repeated."""
        everywhere = [Target(platform, runtime) for runtime in RUNTIMES for platform in LINUX]
        return [each for each in everywhere if self._has(each.platform, each.runtime)]

    def _has(self, platform: Platform, runtime: RuntimeName | None) -> bool:
        if runtime == "vm":
            return platform == LINUX_I686 or self.site.image_for(platform) is not None
        return bool(self.site.machines_for(platform))

    def lacks(self, placement: Placement, usual: RuntimeName) -> str | None:
        if placement.platform not in LINUX or not self._has(placement.platform, placement.runtime):
            kind = "disk image" if placement.runtime == "vm" else "machine"
            return f"no {placement.platform} {kind} in a site file"
        if usual != "namespace":
            return f"a host on the {placement.runtime} runtime joins only a lab of namespaces"
        return None

    def prepare_vm(self, build: Build) -> None:
        """Makes ahead of time what the first lab with the i686 guest would."""
        from crosswind.builds.guest import prepare_disks  # noqa: PLC0415
        from crosswind.hosts.vm.qemu import emulator  # noqa: PLC0415
        from crosswind.hosts.vm.shipped import prepare_snapshot  # noqa: PLC0415

        emulator(build.platform)
        disks = prepare_disks(build, self._cache, self._progress)
        prepare_snapshot(disks, self._cache, self._progress)

    def add_host(self, network: Network, placement: Placement, build: Build) -> Host:
        from crosswind.hosts.attached.host import attach  # noqa: PLC0415
        from crosswind.hosts.vm.host import add_vm  # noqa: PLC0415

        assert isinstance(network, NamespaceNetwork)
        if placement.runtime == "vm":
            image = self.site.image_for(placement.platform)
            return add_vm(network, placement, build, image, self._cache, self._progress)
        self._count(network, placement.platform)
        machines = self.site.machines_for(placement.platform)
        return attach(network, placement, build, machines, self._cache, self._progress)

    def _count(self, network: Network, platform: Platform) -> None:
        """A lab must not wait for a lease that it holds itself."""
        with self._counting:
            taken = self._attached.setdefault(network, Counter())
            taken[platform] += 1
            if taken[platform] > (have := len(self.site.machines_for(platform))):
                raise Unavailable(
                    f"the topology needs more {platform} machines than the site file's {have}; "
                    "add one"
                )
