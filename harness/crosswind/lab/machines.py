"""The hosts that leave a run's usual runtime: those in VMs and on a site's own machines.

paramiko is slow to load and most runs need none of this, so the drivers are imported late.
"""

import dataclasses
import threading
from collections import Counter
from weakref import WeakKeyDictionary

from crosswind.builds.build import Build, Progress
from crosswind.condor.dialect import Dialect
from crosswind.model.errors import Unavailable
from crosswind.model.placement import Placement
from crosswind.model.platforms import LINUX, LINUX_I686, Platform, RuntimeName, Target
from crosswind.model.site import Site
from crosswind.runtimes.host import Host
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.network import Network
from crosswind.system.cache import Cache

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

    def settle(self, placement: Placement) -> Placement:
        """A site with a Windows image and no Windows machine runs Windows in a VM."""
        platform = placement.platform
        if platform not in LINUX and self._has(platform, "vm") and not self._has(platform, "ssh"):
            return dataclasses.replace(placement, runtime="vm")
        return placement

    def lacks(self, placement: Placement, usual: RuntimeName) -> str | None:
        if not self._has(placement.platform, placement.runtime):
            kind = "disk image" if placement.runtime == "vm" else "machine"
            return f"no {placement.platform} {kind} in a site file"
        if placement.platform not in LINUX and placement.roles != ("execute",):
            return "a Windows host can only be an execute host"
        if usual != "namespace":
            return f"a host on the {placement.runtime} runtime joins only a lab of namespaces"
        return None

    def prepare_vm(self, build: Build) -> None:
        """Makes ahead of time what the first lab with the i686 guest would."""
        from crosswind.builds.install.guest import prepare_disks  # noqa: PLC0415
        from crosswind.runtimes.vm.qemu import emulator  # noqa: PLC0415
        from crosswind.runtimes.vm.shipped import prepare_snapshot  # noqa: PLC0415

        emulator(build.platform)
        disks = prepare_disks(build, self._cache, self._progress)
        prepare_snapshot(disks, self._cache, self._progress)

    def add_host(self, network: Network, placement: Placement, build: Build) -> Host:
        from crosswind.runtimes.ssh.attached import attach  # noqa: PLC0415
        from crosswind.runtimes.vm.host import add_vm  # noqa: PLC0415
        from crosswind.runtimes.windows.machine import attach_windows  # noqa: PLC0415
        from crosswind.runtimes.windows.vm import add_windows_vm  # noqa: PLC0415

        assert isinstance(network, NamespaceNetwork)
        if placement.runtime == "vm":
            image = self.site.image_for(placement.platform)
            if image and image.is_windows:
                return add_windows_vm(network, placement.name, image, self._cache)
            return add_vm(network, placement, build, image, self._cache, self._progress)
        self._count(network, placement.platform)
        machines = self.site.machines_for(placement.platform)
        if placement.platform not in LINUX:
            return attach_windows(network, placement.name, machines, self._cache, self._progress)
        return attach(network, placement, build, machines, self._cache, self._progress)

    def windows_dialect(self, host: Host, build: Build) -> Dialect:
        from crosswind.condor.windows import WindowsDialect  # noqa: PLC0415
        from crosswind.runtimes.windows.channel import build_probe  # noqa: PLC0415
        from crosswind.runtimes.windows.host import WindowsHost  # noqa: PLC0415

        assert isinstance(host, WindowsHost)
        if host.system.wine:
            raise Unavailable(f"{host.agent.name} runs Wine, which gives no Windows result")
        return WindowsDialect(host, build, build_probe(self._cache))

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
