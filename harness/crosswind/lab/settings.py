"""What the user chose for a run, and what all its labs share."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace

from crosswind.builds.build import Build
from crosswind.builds.supply import Supply
from crosswind.condor import security
from crosswind.condor.config import lab_knobs
from crosswind.condor.dialects import dialect_for
from crosswind.condor.instance import Instance
from crosswind.condor.site_reading import read_site
from crosswind.condor.site_settings import Setting, sort_out
from crosswind.condor.timers import without_intervals
from crosswind.fabric.fabric import Fabric
from crosswind.lab import families
from crosswind.lab.replacing import check_replacements, lay_replacements
from crosswind.lab.runtimes import Runtimes
from crosswind.model.errors import NotApplicable, Unavailable, UsageError
from crosswind.model.functions import Function, named
from crosswind.model.placement import Placement
from crosswind.model.platforms import LINUX, LINUX_X86_64, Target
from crosswind.model.site_config import SiteConfig
from crosswind.model.topology import Topology, load_topology
from crosswind.model.variants import Variant
from crosswind.probe.probe import Probe
from crosswind.probe.symbols import Places, functions_of
from crosswind.runtimes.host import Host
from crosswind.system import programs


@dataclass(frozen=True)
class Settings:
    supply: Supply
    runtimes: Runtimes
    site_config: SiteConfig = field(default_factory=SiteConfig)
    #: How many times as long every deadline is.
    slowdown: float = 1
    pcap: bool = False
    variant: Variant = field(default_factory=Variant)
    reach: bool = False
    #: As `--knock-out` names them.
    knocked_out: tuple[str, ...] = ()
    #: Whether a lab with short timers is on pool time too.
    pool_time: bool = False
    #: `--real-time`, which overrules the `pool_time` marker.
    real_time: bool = False
    _probes: list[Probe] = field(default_factory=list, compare=False, repr=False)
    _read: dict[object, list[Setting]] = field(default_factory=dict, compare=False, repr=False)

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
        self.probe()
        if self.variant.timers == "default":
            programs.require("cc", "gcc")
        security.METHODS[self.variant.security].prepare(self.supply)

    def prepare_methods(self) -> None:
        """Gets what labs of every method need, beside that of the run's own."""
        for method in security.METHODS.values():
            method.prepare(self.supply)

    def prepare_guests(self) -> dict[Target, Unavailable]:
        """Gets the images of VMs ready, and returns what keeps any from being had."""
        lacks = {}
        for target in self.runtimes.guest_targets():
            if self.supply.has("candidate", target.platform):
                try:
                    build = self.supply.get("candidate", target.platform)
                    self.runtimes.prepare_build(build, target.runtime)
                except Unavailable as lack:
                    lacks[target] = lack
        return lacks

    def probe(self) -> Probe | None:
        """What `--reach` and `--knock-out` put on each host that runs the candidate for x86_64."""
        if (self.reach or self.knocked_out) and not self._probes:
            functions = self.functions()
            disabled = {each for text in self.knocked_out for each in named(text, functions)}
            self._probes.append(Probe(functions, self.supply.cache, self.reach, disabled))
        return next(iter(self._probes), None)

    def functions(self) -> dict[Function, Places]:
        if not self.supply.has("candidate", LINUX_X86_64):
            raise UsageError("functions can be watched or knocked out only in a build for x86_64")
        build = self.supply.get("candidate", LINUX_X86_64)

        @contextmanager
        def on_a_host() -> Iterator[Host]:
            with self._sandbox(build) as sandbox:
                yield sandbox.host

        return functions_of(build, self.supply.cache, on_a_host)

    def probe_for(self, placement: Placement) -> Probe | None:
        """An attached machine is its owner's, and gets no probe."""
        wanted = ("candidate", LINUX_X86_64, self.runtimes.usual)
        fits = (placement.build, placement.platform, placement.runtime) == wanted
        return self.probe() if fits else None

    def try_replacements(self) -> None:
        """On a host of its own, so that a file which cannot run is bad input and no failure."""
        for platform in dict.fromkeys(each.platform for each in self.supply.replacements):
            build = self.supply.get("candidate", platform)
            with self._sandbox(build) as sandbox:
                check_replacements(sandbox.host, build)

    def site_settings(self, placement: Placement) -> list[Setting]:
        """What `--config` and `--set` come to on this host, as its build for Linux reads them."""
        if not (layers := self.site_config.layers_for(placement.roles)):
            return []
        on_linux, platform = placement.platform in LINUX, self.supply.usual_platform
        name = placement.build if self.supply.has(placement.build, platform) else "candidate"
        if (key := (name, on_linux, layers)) not in self._read:
            facts = {"CondorIsAdmin": True, "IsLinux": on_linux, "IsWindows": not on_linux}
            with self._sandbox(self.supply.get(name, platform)) as sandbox:
                knobs = lab_knobs(sandbox.placement, [sandbox.placement], [], sandbox.version, "")
                sandbox.prepare({**knobs, "DAEMON_LIST": "MASTER"})
                self._read[key] = sort_out(read_site(sandbox, layers, facts))
        return self._read[key]

    def site_settings_by_role(self) -> dict[str, list[Setting]]:
        hosts = self.place(load_topology("single"), Target(self.supply.usual_platform))
        return {each.roles[0]: self.site_settings(each) for each in hosts}

    @contextmanager
    def _sandbox(self, build: Build) -> Iterator[Instance]:
        """A host that is alone on its network, and is thrown away afterwards."""
        placement = self.under(Variant()).place(load_topology("single"), Target(build.platform))[0]
        with closing(self.runtimes.open_network()) as network:
            fabric = Fabric(network)
            with closing(network.add_host(placement, build)) as host:
                # A tool waits long for its own host's name.
                fabric.dns.publish({placement.fqdn: host.address})
                lay_replacements(host, build)
                yield Instance(placement, dialect_for(host, build, self.supply.cache), [])

    def under(self, variant: Variant) -> "Settings":
        """For a lab that is not of the run's own variant."""
        return replace(self, variant=variant)

    def on_pool_time(self, placements: Sequence[Placement]) -> "Settings":
        """For a test that is only faster so. Wherever that is in doubt, it keeps to real time.

        A capture is stamped by the kernel, and a slow build's sanitizers take over its waits.
        """
        in_namespaces = all(each.runtime == "namespace" for each in placements)
        plain = not (self.real_time or self.pcap) and self.slowdown == 1
        return replace(self, pool_time=in_namespaces and plain and programs.is_installed("cc"))

    def place(self, topology: Topology, target: Target) -> list[Placement]:
        placed = self.runtimes.place(topology, target, self.supply.usual_platform, self.variant)
        if self.variant.timers == "short":
            return placed
        return [replace(each, config=without_intervals(each.config)) for each in placed]

    def check_possible(self, placements: Sequence[Placement], *, clashing: bool = False) -> None:
        """Raises `NotApplicable` for what a host cannot do, and `UsageError` for a bad topology.

        `clashing` lets through a variant that is known not to work, for the test that shows it.
        """
        families.check_possible(placements, self.runtimes)
        for each in placements:
            if each.timers == "default" and each.runtime != self.runtimes.usual:
                raise NotApplicable(f"a host on the {each.runtime} runtime cannot keep pool time")
        for each in () if clashing else placements:
            if clash := each.variant.clash:
                raise NotApplicable(clash)

    def lacks(self, placement: Placement) -> str | None:
        """What the user would have to supply for this host to run."""
        if not self.supply.has(placement.build, placement.platform):
            return f"no {placement.build} build for {placement.platform}"
        return self.runtimes.lacks(placement)

    def cannot(self, placement: Placement) -> str | None:
        """Why this host's build cannot use its pool's method. Asking prepares the build."""
        build = self.supply.get(placement.build, placement.platform)
        return security.lacks(build, placement.security)
