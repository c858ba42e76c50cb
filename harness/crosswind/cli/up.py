"""`crosswind up`."""

import contextlib
from argparse import Namespace
from collections.abc import Sequence

from crosswind.condor.site_settings import notes, setting_records
from crosswind.lab.lab import Lab
from crosswind.lab.registry import serve
from crosswind.lab.settings import Settings
from crosswind.lab.site_check import start_or_blame_site
from crosswind.model.errors import NotApplicable, UsageError
from crosswind.model.placement import Placement
from crosswind.model.platforms import PLATFORMS, Target
from crosswind.model.topology import Topology, load_topology
from crosswind.model.variants import name_of
from crosswind.run.options import lab_settings, one_of, progress


def _describe(topology: Topology, placements: Sequence[Placement]) -> None:
    width = max(len(each.name) for each in placements)
    roles = max(len("+".join(each.roles)) for each in placements)
    for name, pool in topology.pools.items():
        print(f"pool {name}" + (f", flocks to {', '.join(pool.flock_to)}" if pool.flock_to else ""))
        for each in placements:
            if each.pool == name:
                facts = f"{each.platform}  {each.runtime}  {each.build}"
                facts = f"{facts}  {name_of(each.variant.unusual)}".rstrip()
                print(f"  {each.name:{width}}  {'+'.join(each.roles):{roles}}  {facts}")


def _describe_site(settings: Settings, placements: Sequence[Placement]) -> None:
    records = setting_records({each.group: settings.site_settings(each) for each in placements})
    for origin in dict.fromkeys(each.origin for each in records):
        print(origin)
        for each in records:
            if each.origin == origin:
                value = each.value.replace("\n", f"\n{'':14}")
                remarks = [*([f"on {', '.join(each.roles)}"] if each.roles else []), each.reason]
                aside = "".join(f"  ({remark})" for remark in remarks if remark)
                print(f"  {each.fate:8}  {each.knob} = {value}{aside}")
    for note in notes(settings.site_config, records):
        progress(note)


def main(options: Namespace) -> int:
    topology, settings = load_topology(options.topology), lab_settings(options)
    chosen = one_of("--platform", options.platform, PLATFORMS)
    platform = PLATFORMS[chosen] if chosen else settings.supply.usual_platform
    placements = settings.place(topology, Target(platform))
    try:
        settings.check_possible(placements)
    except (NotApplicable, UsageError) as problem:
        raise UsageError(f"{options.topology}: {problem}") from None
    if options.check:
        _describe(topology, placements)
        _describe_site(settings, placements)
        return 0
    for each in placements:
        if lack := settings.lacks(each):
            fix = "supply it with --build or --site"
            raise UsageError(f"{options.topology}: hosts.{each.group}: {lack}; {fix}")
    for each in placements:
        if reason := settings.cannot(each):
            raise UsageError(f"{options.topology}: hosts.{each.group}: {reason}")
    settings.try_replacements()
    with Lab(topology, placements, settings) as lab:
        _describe_site(settings, placements)
        start_or_blame_site(lab)
        _describe(topology, placements)
        words = "The pool is up. `crosswind shell HOST` enters a host; Ctrl-C ends."
        with contextlib.suppress(KeyboardInterrupt):
            serve(lab, lambda: print(words, flush=True))
    return 0
