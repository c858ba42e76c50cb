"""`crosswind up`."""

import contextlib
import signal
from argparse import Namespace
from collections.abc import Sequence

from crosswind.condor.node import Node
from crosswind.lab.lab import Lab
from crosswind.lab.registry import registered
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.placement import Placement
from crosswind.model.platforms import PLATFORMS, Target
from crosswind.model.topology import Topology, load_topology
from crosswind.run.options import lab_settings, one_of
from crosswind.runtimes.posix import PATH


def _describe(topology: Topology, placements: Sequence[Placement]) -> None:
    width = max(len(each.name) for each in placements)
    roles = max(len("+".join(each.roles)) for each in placements)
    for name, pool in topology.pools.items():
        print(f"pool {name}" + (f", flocks to {', '.join(pool.flock_to)}" if pool.flock_to else ""))
        for each in placements:
            if each.pool == name:
                facts = f"{each.platform}  {each.runtime}  {each.build}"
                print(f"  {each.name:{width}}  {'+'.join(each.roles):{roles}}  {facts}")


def _shell(node: Node) -> list[str]:
    release = node.dialect.build.release_dir
    variables = {**node.dialect.environment, "PATH": f"{release}/bin:{release}/sbin:{PATH}"}
    return [*node.host.shell_command(), "env", *map("=".join, variables.items())]


def main(options: Namespace) -> int:
    topology, settings = load_topology(options.topology), lab_settings(options)
    chosen = one_of("--platform", options.platform, PLATFORMS)
    platform = PLATFORMS[chosen] if chosen else settings.supply.usual_platform
    placements = settings.place(topology, Target(platform))
    if options.check:
        _describe(topology, placements)
        return 0
    for each in placements:
        if lack := settings.lacks(each):
            fix = "supply it with --build or --site"
            raise UsageError(f"{options.topology}: hosts.{each.group}: {lack}; {fix}")
    settings.try_replacements()
    with Lab(topology, placements, settings) as lab:
        lab.build()
        lab.start()
        shells = {}
        for node in lab.nodes:
            with contextlib.suppress(HarnessError):
                shells[node.name] = _shell(node)
        with registered(settings.supply.cache, shells), contextlib.suppress(KeyboardInterrupt):
            _describe(topology, placements)
            print("The pool is up. `crosswind shell HOST` enters a host; Ctrl-C ends.", flush=True)
            while True:
                signal.pause()
    return 0
