"""The fixtures that tests ask for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import pytest

from crosswind.condor.node import Node
from crosswind.fabric import toxics
from crosswind.faults.faults import Faults
from crosswind.lab.lab import Lab
from crosswind.model.platforms import Target
from crosswind.run.attempts import Attempt
from crosswind.run.cases import Case
from crosswind.run.options import Options

OPTIONS = pytest.StashKey[Options]()
CASE = pytest.StashKey[Case]()
ATTEMPT = pytest.StashKey[Attempt]()


@contextmanager
def terminal(config: pytest.Config) -> Iterator[TextIO]:
    """Standard error, whatever pytest captures."""
    if capture := config.pluginmanager.get_plugin("capturemanager"):
        with capture.global_and_fixture_disabled():
            descriptor = os.dup(2)
    else:
        descriptor = os.dup(2)
    with os.fdopen(descriptor, "w", buffering=1, errors="backslashreplace") as stream:
        yield stream


@pytest.fixture
def crosswind_attempt(request: pytest.FixtureRequest, target: Target) -> Iterator[Attempt]:
    """What `lab` and `trials` rest on. A test that reaches it is repeated for each platform."""
    attempt: Attempt = request.node.stash[ATTEMPT]
    yield attempt
    attempt.close()


@pytest.fixture
def lab(request: pytest.FixtureRequest, crosswind_attempt: Attempt) -> Lab:
    """A fresh lab of the test's topology, with every slot advertised. Repeats per platform."""
    if "faults" in request.fixturenames:
        toxics.load_library()
    return crosswind_attempt.start_lab([request.path.parent / "programs"])


@pytest.fixture
def execute(lab: Lab) -> Node:
    """The execute host that runs the platform under test."""
    return lab.execute


@pytest.fixture
def faults(crosswind_attempt: Attempt, lab: Lab) -> Faults:
    """Applies faults to the lab. Each must hit, or the test ends in `error`."""
    crosswind_attempt.faults = Faults(lab)
    return crosswind_attempt.faults
