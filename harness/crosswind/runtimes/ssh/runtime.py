"""The ssh runtime. Its driver is imported late, because paramiko is slow to load."""

import threading
from collections import Counter
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from crosswind.builds.build import Build
from crosswind.model.errors import Unavailable
from crosswind.model.placement import Placement
from crosswind.model.platforms import Platform
from crosswind.model.site import Machine
from crosswind.runtimes.host import Host
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.network import Network
from crosswind.runtimes.runtime import Resources, Runtime


class SshRuntime(Runtime):
    name = "ssh"
    has_ipv6 = False

    def __init__(self, resources: Resources) -> None:
        self.resources = resources
        self._taken: WeakKeyDictionary[Network, Counter[Platform]] = WeakKeyDictionary()
        self._counting = threading.Lock()

    def lacks(self, platform: Platform) -> str | None:
        if self.resources.site.machines_for(platform):
            return None
        return f"no {platform} machine in a site file"

    def add_host(self, network: Network, placement: Placement, build: Build) -> Host:
        from crosswind.runtimes.ssh.attached import attach

        assert isinstance(network, NamespaceNetwork)
        machines = self.machines_for_one_more(network, placement.platform)
        cache, progress = self.resources.cache, self.resources.progress
        return attach(network, placement, build, machines, cache, progress)

    def machines_for_one_more(self, network: Network, platform: Platform) -> Mapping[str, Machine]:
        """Counts the lab's hosts, because it must not wait for a lease that it holds itself."""
        machines = self.resources.site.machines_for(platform)
        with self._counting:
            taken = self._taken.setdefault(network, Counter())
            taken[platform] += 1
            if taken[platform] > len(machines):
                raise Unavailable(
                    f"the topology needs more {platform} machines than the site file's "
                    f"{len(machines)}; add one"
                )
        return machines
