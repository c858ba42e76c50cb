"""The fixtures of the sweep, chaos and replay. Their code is loaded only when one is used."""

# ruff: noqa: PLC0415

import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from crosswind.chaos.plan import Plan, load_plan
from crosswind.model.errors import NotApplicable
from crosswind.model.platforms import Target
from crosswind.model.versions import in_range
from crosswind.plugin.fixtures import CHOICES
from crosswind.plugin.plans import PLAN

if TYPE_CHECKING:
    from crosswind.run.sweeping import Sweep
    from crosswind.run.trials import Trials

OUT = pytest.StashKey[Path]()
TRIALS = pytest.StashKey["Trials"]()


@pytest.fixture
def trials(request: pytest.FixtureRequest, target: Target) -> Iterator["Trials"]:
    """`run(plan)` carries a plan out in a fresh lab. A breach of an invariant fails the test."""
    from crosswind.run.trials import Trials

    config, test = request.config, request.node.stash[PLAN]
    choices = config.stash[CHOICES]
    choices.settings.runtimes.prepare()
    version = choices.settings.supply.get("candidate", target.platform).version
    if not in_range(version, test.versions):
        raise NotApplicable(f"the test is for HTCondor {test.versions}, not {version}")
    terminal = _uncaptured_stderr(config)

    def say(line: str) -> None:
        os.write(terminal, f"crosswind: {target}: {line}\n".encode())

    request.node.stash[TRIALS] = made = Trials(
        test, choices, config.stash[OUT], say, keep_evidence=config.option.keep_evidence
    )
    yield made
    os.close(terminal)


def _uncaptured_stderr(config: pytest.Config) -> int:
    if (capture := config.pluginmanager.get_plugin("capturemanager")) is None:
        return os.dup(2)
    with capture.global_and_fixture_disabled():
        return os.dup(2)


@pytest.fixture
def sweep(
    request: pytest.FixtureRequest,
    trials: "Trials",
    target: Target,
    tmp_path_factory: pytest.TempPathFactory,
) -> "Sweep":
    """`run(scenario, kind)` aims one kind of fault at each of a scenario's steps in turn."""
    from crosswind.run.sweeping import Sweep

    own = tmp_path_factory.getbasetemp()
    shared = (own.parent if hasattr(request.config, "workerinput") else own) / f"steps-{target}"
    shared.mkdir(exist_ok=True)
    return Sweep(trials, shared)


@pytest.fixture
def seeded_plans(request: pytest.FixtureRequest) -> Iterator[Plan]:
    """The rounds that `--seed` and `--minutes` ask for."""
    from crosswind.chaos.seeded import rounds

    options = request.config.option
    return rounds(
        secrets.randbelow(10**6) if options.seed is None else options.seed, options.minutes
    )


@pytest.fixture
def saved_plan(request: pytest.FixtureRequest) -> Plan:
    """The one that `crosswind replay` was given."""
    return load_plan(Path(request.config.option.crosswind_plan))
