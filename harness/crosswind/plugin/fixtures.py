"""The fixtures that tests ask for."""

import pytest

from crosswind.condor.node import Node
from crosswind.fabric import toxics
from crosswind.faults.faults import Faults
from crosswind.lab.lab import Lab
from crosswind.model.errors import NotApplicable
from crosswind.model.platforms import Target
from crosswind.model.versions import in_range
from crosswind.plugin.plans import PLAN
from crosswind.run.options import Options

CHOICES = pytest.StashKey[Options]()
LAB = pytest.StashKey[Lab]()
FAULTS = pytest.StashKey[Faults]()


@pytest.fixture
def lab(request: pytest.FixtureRequest, target: Target) -> Lab:
    """A fresh lab of the test's topology, with every slot advertised. Repeats per platform."""
    plan, settings = request.node.stash[PLAN], request.config.stash[CHOICES].settings
    settings.runtimes.prepare()
    version = settings.supply.get("candidate", target.platform).version
    if not in_range(version, plan.versions):
        raise NotApplicable(f"the test is for HTCondor {plan.versions}, not {version}")
    if "faults" in request.fixturenames:
        toxics.load_library()
    programs = [request.path.parent / "programs"]
    request.node.stash[LAB] = running = Lab(plan.topology, plan.placements, settings, programs)
    # A finaliser outlives a failed start, so that its evidence can still be collected.
    request.addfinalizer(running.close)  # noqa: PT021
    running.build()
    if starting := [node for node in running.nodes if node.name not in plan.unstarted]:
        running.start(*starting)
    return running


@pytest.fixture
def execute(lab: Lab) -> Node:
    """The execute host that runs the platform under test."""
    return lab.execute


@pytest.fixture
def faults(request: pytest.FixtureRequest, lab: Lab) -> Faults:
    """Applies faults to the lab. Each must hit, or the test ends in `error`."""
    request.node.stash[FAULTS] = ledger = Faults(lab)
    return ledger
