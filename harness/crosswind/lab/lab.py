"""A topology, running."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from crosswind.clock.pool_clock import PoolClock
from crosswind.condor import config
from crosswind.condor.dialect import Dialect
from crosswind.condor.dialects import dialect_for
from crosswind.condor.families import family_knobs
from crosswind.condor.node import Node
from crosswind.condor.site_settings import Setting
from crosswind.condor.timers import DEFAULTS, timer_records
from crosswind.fabric.commands import Commands, command_numbers
from crosswind.fabric.connections import Connection
from crosswind.fabric.fabric import Fabric
from crosswind.lab import families, moving, readiness
from crosswind.lab.replacing import lay_replacements
from crosswind.lab.securing import LabSecurity
from crosswind.lab.settings import Settings
from crosswind.model import shipped
from crosswind.model.errors import HarnessError, NotApplicable, Unhealthy
from crosswind.model.files import suggest
from crosswind.model.history import Event
from crosswind.model.placement import Placement
from crosswind.model.results import BuildRecord, TimerRecord
from crosswind.model.topology import BuildName, Topology
from crosswind.runtimes.host import Host
from crosswind.runtimes.network import Network
from crosswind.waiting import clocks
from crosswind.waiting.waits import slow_down

T = TypeVar("T")
R = TypeVar("R")

#: Hosts that start together. More can starve the collector until their authentication times out,
#: and a startd whose first update is lost waits a whole interval before the next.
_WAVE = 100


def in_parallel(action: Callable[[T], R], items: Iterable[T]) -> list[R]:
    pool = ThreadPoolExecutor(max_workers=8)
    try:
        return list(pool.map(action, items))
    finally:
        pool.shutdown(cancel_futures=True)


class Lab:
    """Inside `with`, call `build` and then `start`. Leaving it destroys every host."""

    fabric: Fabric
    _network: Network

    def __init__(
        self,
        topology: Topology,
        placements: Sequence[Placement],
        settings: Settings,
        programs: Sequence[Path] = (),
    ) -> None:
        self.topology = topology
        self.placements = placements
        self.settings = settings
        self.nodes: list[Node] = []
        #: What the harness did. `lab.history` adds what HTCondor did.
        self.notes: list[Event] = []
        self.clock = clocks.REAL
        self._programs = [*programs, shipped.SUITES / "programs"]
        self._undo = ExitStack()
        self._closers: list[Callable[[], None]] = []
        self._moves: list[Placement] = []
        #: The names of the hosts on which the lab has started HTCondor.
        self._ever_started: set[str] = set()
        self._watched: list[Callable[[], set[int]]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._undo.close()

    def __repr__(self) -> str:
        return "the lab"

    def build(self) -> None:
        """Boots the hosts and configures HTCondor on them. No daemon runs yet."""
        slow_down(self.settings.slowdown)
        families.check_possible(self.placements, self.settings.runtimes)
        self._network = self.settings.runtimes.open_network()
        self._undo.callback(self._network.close)
        # Hosts boot in threads, which must find their builds ready.
        self.builds()
        self.settings.probe()
        for placement in self.placements:
            self.settings.site_settings(placement)
        self.fabric = Fabric(self._network, ipv6=any(p.network != "ipv4" for p in self.placements))
        if (timers := self.settings.variant.timers) == "default" or self.settings.pool_time:
            self.clock = PoolClock(self._network.router_root(), self.settings.supply.cache, timers)
        self._undo.enter_context(clocks.going_by(self.clock))
        if self.settings.pcap:
            self.fabric.start_capture()
        self._undo.callback(in_parallel, lambda close: close(), self._closers)

        def boot(placement: Placement) -> Node:
            node = Node(placement, self._add_host(placement), self._programs)
            self._prepare(node)
            return node

        self.nodes = in_parallel(boot, self.placements)
        for node in self.nodes:
            node.peers = self.nodes
            self.fabric.name_host(node.name, node.addresses)
        self.fabric.dns.publish({node.fqdn: node.addresses for node in self.nodes})
        wiring = (self._network, self.fabric, self._adopt)
        self.security = LabSecurity(self.topology, self.nodes, self.settings.supply, wiring)

    def _add_host(self, placement: Placement) -> Dialect:
        build = self.settings.supply.get(placement.build, placement.platform)
        host = self.settings.runtimes.of(placement).add_host(self._network, placement, build)
        self._adopt(host, placement)
        lay_replacements(host, build)
        if probe := self.settings.probe_for(placement):
            probe.lay(host)
            self._watched += [lambda: probe.called(host)] * probe.watching
        return dialect_for(host, build, self.settings.supply.cache)

    def _adopt(self, host: Host, placement: Placement) -> None:
        self._closers.append(host.close)
        if isinstance(self.clock, PoolClock):
            self.clock.join(host, placement.platform)

    def _prepare(self, node: Node) -> None:
        placement, scratch = node.placement, node.dialect.in_config(node.host.scratch)
        flock_to = self.topology.pools[placement.pool].flock_to
        site = {each.knob: each.value for each in self._kept(placement)}
        node.prepare(
            config.lab_knobs(placement, self.placements, flock_to, node.version, scratch)
            | family_knobs(placement.network),
            config.render(site, node.install),
        )

    def _kept(self, placement: Placement) -> list[Setting]:
        return [each for each in self.settings.site_settings(placement) if each.fate == "kept"]

    def start(self, *nodes: Node, wait: bool = True) -> None:
        """Starts these hosts, or all that are not running, and waits until they are of use."""
        chosen = nodes or [node for node in self.nodes if not node.started]
        managers = [node for node in chosen if "manager" in node.placement.roles]
        in_parallel(self._start, managers)
        if wait:
            # A daemon that finds no collector would spend an interval before it tried again.
            readiness.await_collectors(managers)
        others = [node for node in chosen if node not in managers]
        for first in range(0, len(others) or 1, _WAVE):
            in_parallel(self._start, wave := others[first : first + _WAVE])
            if wait:
                readiness.await_daemons([*managers, *wave])
                self.security.prove()

    def _start(self, node: Node) -> None:
        self.note("host", node.name, "HTCondor starts")
        self._ever_started.add(node.name)
        node.start()

    def move(self, node: Node, *, to: BuildName) -> None:
        """Puts a stopped host on another build, with its address, spool, logs and jobs' files."""
        placement = dataclasses.replace(node.placement, build=to)
        if placement.runtime != self.settings.runtimes.usual:
            raise NotApplicable(f"a host on the {placement.runtime} runtime cannot change build")
        if lack := self.settings.lacks(placement):
            raise NotApplicable(lack)
        if running := node.daemons():
            raise HarnessError(f"{node} still runs {', '.join(running)}; stop it before the move")
        dialect = self._add_host(placement)
        moving.take_over(node.host, dialect.host, self.fabric)
        node.replace_build(placement, dialect)
        self._moves.append(placement)
        self._prepare(node)
        self.note("host", node.name, f"moved to the {to} build, {node.version}")

    def note(self, kind: str, host: str, text: str, **detail: Any) -> None:
        self.notes.append(Event(self.clock.time(), kind, host, text, detail))

    def all(self, word: str) -> list[Node]:
        """The hosts with this role or name, or of this line in the topology."""
        return [node for node in self.nodes if node.placement.answers_to(word)]

    def __getitem__(self, word: str) -> Node:
        named = [node for node in self.nodes if node.name == word] or self.all(word)
        if not named:
            raise HarnessError(f"no host {word!r}; {suggest(word, [n.name for n in self.nodes])}")
        return named[0]

    @property
    def submit(self) -> Node:
        return self["submit"]

    @property
    def manager(self) -> Node:
        """The topology's first manager."""
        return self["manager"]

    @property
    def execute(self) -> Node:
        """The execute host that runs the platform under test."""
        return (
            next((node for node in self.nodes if node.placement.subject), None) or self["execute"]
        )

    def connections(
        self, source: Node | None = None, target: Node | None = None, at: Commands = ()
    ) -> list[Connection]:
        """What the wire tap has seen, oldest first. `at` picks by opening command."""
        commands = command_numbers(at)
        return [
            each.dated(self.clock.date_of) if self.clock.skips else each
            for each in self.fabric.connections()
            if (source is None or each.source == source.name)
            and (target is None or each.target == target.name)
            and (not commands or each.command in commands)
        ]

    def builds(self) -> list[BuildRecord]:
        """Every build that takes part."""
        everyone = [*self.placements, *self._moves]
        used = dict.fromkeys((each.build, each.platform) for each in everyone)
        return [self.settings.supply.get(name, platform).record(name) for name, platform in used]

    def timers(self) -> list[TimerRecord]:
        """Those that the topology and the test have set."""

        def own(node: Node) -> config.Knobs:
            site = {each.knob.upper(): each.expanded for each in self._kept(node.placement)}
            below = DEFAULTS | site
            return {
                name: below.get(name.upper(), "default") if value is config.DEFAULT else value
                for name, value in node.own_knobs.items()
            }

        return timer_records({node.name: own(node) for node in self.nodes})

    def called(self) -> set[int]:
        """Under `--reach`, the numbers of the functions that were called. A lost host adds none."""
        numbers: set[int] = set()
        for of_a_host in self._watched:
            with suppress(HarnessError):
                numbers |= of_a_host()
        return numbers

    def check_health(self) -> None:
        """Raises `HarnessError` if the router broke, and `Unhealthy` if a daemon did.

        It is also a `HarnessError` if HTCondor did not use the address families of the lab.
        """
        self.fabric.check()
        if failures := [each for found in in_parallel(Node.failures, self.nodes) for each in found]:
            raise Unhealthy.of(failures)
        self.security.prove()
        started = [each for each in self.placements if each.name in self._ever_started]
        families.prove(started, self.fabric)
