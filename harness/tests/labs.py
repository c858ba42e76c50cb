"""Real labs for tests of the harness, outside the plugin."""

import dataclasses
from contextlib import contextmanager

from crosswind.builds.sources.parsing import parse_builds
from crosswind.builds.supply import Supply
from crosswind.lab.lab import Lab
from crosswind.lab.runtimes import Runtimes
from crosswind.lab.settings import Settings
from crosswind.model.platforms import LINUX_X86_64, Target
from crosswind.model.topology import load_topology
from crosswind.model.variants import Variant
from crosswind.system.cache import Cache


def lab_settings(*site_config):
    cache = Cache()
    supply = Supply(parse_builds([]), cache, print)
    return Settings(supply, Runtimes("namespace", cache, print), *site_config)


@contextmanager
def built_lab(topology="single", changes=None, platform=LINUX_X86_64, **variant):
    """Its hosts are up, and HTCondor is not."""
    settings = dataclasses.replace(lab_settings(), variant=Variant(**variant))
    shape = load_topology(topology, changes)
    with Lab(shape, settings.place(shape, Target(platform)), settings) as lab:
        lab.build()
        yield lab
