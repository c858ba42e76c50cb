"""The ssh and vm runtimes for Windows. The drivers are imported late, as theirs are."""

from crosswind.builds.build import Build
from crosswind.model.placement import Placement
from crosswind.model.platforms import WINDOWS_X86_64
from crosswind.runtimes.host import Host
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.network import Network
from crosswind.runtimes.ssh.runtime import SshRuntime
from crosswind.runtimes.vm.runtime import VmRuntime


class WindowsSshRuntime(SshRuntime):
    platforms = (WINDOWS_X86_64,)
    execute_only = True
    fallback = "vm"

    def add_host(self, network: Network, placement: Placement, build: Build) -> Host:
        from crosswind.runtimes.windows.machine import attach_windows

        assert isinstance(network, NamespaceNetwork)
        machines = self.machines_for_one_more(network, placement.platform)
        cache, progress = self.resources.cache, self.resources.progress
        return attach_windows(network, placement.name, machines, cache, progress)


class WindowsVmRuntime(VmRuntime):
    platforms = (WINDOWS_X86_64,)
    execute_only = True
    has_ipv6 = False

    def prepare_build(self, build: Build) -> None:
        """Each lab installs the build in its own guest, so nothing can be done ahead."""

    def add_host(self, network: Network, placement: Placement, build: Build) -> Host:
        from crosswind.runtimes.windows.vm import add_windows_vm

        image = self.resources.site.image_for(placement.platform)
        assert image
        assert isinstance(network, NamespaceNetwork)
        return add_windows_vm(network, placement.name, image, self.resources.cache)
