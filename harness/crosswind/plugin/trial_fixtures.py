"""The fixtures of the sweep, chaos and replay. Their code is loaded only when one is used."""

# ruff: noqa: PLC0415

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from crosswind.chaos import own_classes
from crosswind.chaos.plan import Plan, load_plan
from crosswind.plugin.fixtures import OPTIONS, terminal
from crosswind.run.attempts import Attempt

if TYPE_CHECKING:
    from crosswind.run.sweeping import Sweep
    from crosswind.run.trials import Trials


@pytest.fixture
def trials(request: pytest.FixtureRequest, crosswind_attempt: Attempt) -> Iterator["Trials"]:
    """`run(plan)` carries a plan out in a fresh lab. A breach of an invariant fails the test."""
    from crosswind.run.trials import Trials

    case, options = crosswind_attempt.case, crosswind_attempt.options
    case.check_version(options.settings)
    with terminal(request.config) as stream:

        def say(line: str) -> None:
            stream.write(f"crosswind: {case.where}: {line}\n")

        made = Trials(case, options, options.out, say, keep_evidence=options.keep_evidence)
        crosswind_attempt.trials = made
        yield made


@pytest.fixture
def sweep(
    request: pytest.FixtureRequest,
    trials: "Trials",
    crosswind_attempt: Attempt,
    tmp_path_factory: pytest.TempPathFactory,
) -> "Sweep":
    """`run(scenario, kind)` aims one kind of fault at each of a scenario's steps in turn."""
    from crosswind.run.sweeping import Sweep

    own = tmp_path_factory.getbasetemp()
    common = own.parent if hasattr(request.config, "workerinput") else own
    shared = common / f"steps-{crosswind_attempt.case.where}"
    shared.mkdir(exist_ok=True)
    return Sweep(trials, shared)


@pytest.fixture
def seeded_plans(request: pytest.FixtureRequest) -> Iterator[Plan]:
    """The rounds that `--seed` and `--minutes` ask for."""
    from crosswind.chaos.seeded import rounds

    options = request.config.stash[OPTIONS]
    return rounds(options.seed, options.minutes)


@pytest.fixture
def run_chaos(
    request: pytest.FixtureRequest, trials: "Trials", seeded_plans: Iterator[Plan]
) -> Callable[[], object]:
    """Call it to search from `--corpus`, or without one to run the seeded plans."""
    from crosswind.run.searching import search

    options = request.config.stash[OPTIONS]
    if corpus := options.corpus:
        return lambda: search(trials, corpus, options)
    return lambda: [trials.run(plan).plan for plan in seeded_plans]


@pytest.fixture
def saved_plan(request: pytest.FixtureRequest) -> Plan:
    """The one that `crosswind replay` was given."""
    for file in request.config.option.load:
        own_classes.load(Path(file))
    return load_plan(Path(request.config.option.crosswind_plan))
