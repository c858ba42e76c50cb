"""The vm runtime. Its drivers are imported late, because paramiko is slow to load."""

from crosswind.builds.build import Build
from crosswind.model.placement import Placement
from crosswind.model.platforms import LINUX_I686, Platform
from crosswind.runtimes.host import Host
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.network import Network
from crosswind.runtimes.runtime import Runtime


class VmRuntime(Runtime):
    name = "vm"

    def lacks(self, platform: Platform) -> str | None:
        if platform == LINUX_I686 or self.resources.site.image_for(platform):
            return None
        return f"no {platform} disk image in a site file"

    def prepare_build(self, build: Build) -> None:
        from crosswind.builds.install.disks import prepare_disks
        from crosswind.runtimes.vm import qemu, shipped

        cache, progress = self.resources.cache, self.resources.progress
        qemu.emulator(build.platform)
        disks = prepare_disks(build, cache, progress)
        if not self.resources.site.image_for(build.platform):
            shipped.prepare_snapshot(disks, cache, progress)

    def add_host(self, network: Network, placement: Placement, build: Build) -> Host:
        from crosswind.runtimes.vm.host import add_vm

        assert isinstance(network, NamespaceNetwork)
        image = self.resources.site.image_for(placement.platform)
        cache, progress = self.resources.cache, self.resources.progress
        return add_vm(network, placement, build, image, cache, progress)
