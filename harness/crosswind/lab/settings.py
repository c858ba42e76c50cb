"""What the user chose for a run, and what all its labs share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from crosswind.builds.supply import Supply
from crosswind.lab.runtimes import Runtimes
from crosswind.model.placement import Placement
from crosswind.model.platforms import Target
from crosswind.model.site_config import SiteConfig
from crosswind.model.topology import Topology


@dataclass(frozen=True)
class Settings:
    supply: Supply
    runtimes: Runtimes
    site_config: SiteConfig = field(default_factory=SiteConfig)

    def prepare(self, names: Sequence[str]) -> None:
        """Gets the runtime, and the builds with these names, ready for the first lab."""
        self.runtimes.prepare()
        self.supply.prepare(names)
        for name, platform in self.supply.sources:
            if name in names:
                self.runtimes.prepare_build(self.supply.get(name, platform))

    def place(self, topology: Topology, target: Target) -> list[Placement]:
        return self.runtimes.place(topology, target, self.supply.usual_platform)

    def lacks(self, placement: Placement) -> str | None:
        """What the user would have to supply for this host to run."""
        if not self.supply.has(placement.build, placement.platform):
            return f"no {placement.build} build for {placement.platform}"
        return self.runtimes.lacks(placement)
