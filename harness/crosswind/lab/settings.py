"""What the user chose for a run, and what all its labs share."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from crosswind.builds.supply import Supply
from crosswind.fabric.fabric import Fabric
from crosswind.lab.replacing import check_replacements, lay_replacements
from crosswind.lab.runtimes import Runtimes
from crosswind.model.placement import Placement
from crosswind.model.platforms import Target
from crosswind.model.site_config import SiteConfig
from crosswind.model.topology import Topology, load_topology
from crosswind.system import programs


@dataclass(frozen=True)
class Settings:
    supply: Supply
    runtimes: Runtimes
    site_config: SiteConfig = field(default_factory=SiteConfig)
    #: How many times as long every deadline is.
    slowdown: float = 1
    pcap: bool = False

    def prepare(self, names: Sequence[str]) -> None:
        """Gets the runtime, and the builds with these names, ready for the first lab."""
        self.runtimes.prepare()
        if self.pcap and self.runtimes.usual == "namespace":
            programs.require("tcpdump")
        self.supply.prepare(names)
        for name, platform in self.supply.sources:
            if name in names:
                self.runtimes.prepare_build(self.supply.get(name, platform))
        self.try_replacements()

    def try_replacements(self) -> None:
        """On a host of its own, so that a file which cannot run is bad input and no failure."""
        for platform in dict.fromkeys(each.platform for each in self.supply.replacements):
            build = self.supply.get("candidate", platform)
            placement = self.place(load_topology("single"), Target(platform))[0]
            with closing(self.runtimes.open_network()) as network:
                Fabric(network)
                with closing(network.add_host(placement, build)) as host:
                    lay_replacements(host, build)
                    check_replacements(host, build)

    def place(self, topology: Topology, target: Target) -> list[Placement]:
        return self.runtimes.place(topology, target, self.supply.usual_platform)

    def lacks(self, placement: Placement) -> str | None:
        """What the user would have to supply for this host to run."""
        if not self.supply.has(placement.build, placement.platform):
            return f"no {placement.build} build for {placement.platform}"
        return self.runtimes.lacks(placement)
