"""The plugin proper: reads the options and registers the parts that do the work."""

import argparse
import contextlib
import ctypes
import os
import signal
import sys
import tempfile
import threading
from typing import Any

import pytest

from crosswind.builds.sources.debian import DEBIAN
from crosswind.lab.lab import Lab
from crosswind.lab.settings import Settings
from crosswind.model import shipped
from crosswind.model.errors import HarnessError, UsageError, Violation
from crosswind.model.platforms import Target
from crosswind.model.results import EXIT_STATUS, EXIT_USAGE
from crosswind.model.topology import load_topology
from crosswind.plugin import fixtures, trial_fixtures
from crosswind.plugin.baseline import BaselineJudge, run_baseline
from crosswind.plugin.markers import MARKERS
from crosswind.plugin.planning import Planner, RollSender
from crosswind.plugin.recording import Recorder
from crosswind.plugin.remote import EvidenceReceiver, EvidenceSender
from crosswind.plugin.running import Runner
from crosswind.plugin.scheduling import LongestFirst, cores
from crosswind.plugin.scope import scope_of
from crosswind.run.flags import (
    add_lab_options,
    add_replay_options,
    add_run_options,
    lab_arguments,
)
from crosswind.run.folder import default_folder
from crosswind.run.options import Options, progress, resolve

#: For `pytest -n auto`, which has to choose before it knows the tests.
LABS_PER_CORE = 8


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("crosswind", "HTCondor conformance (Crosswind)")
    add_lab_options(group.addoption)
    add_run_options(group.addoption)
    add_replay_options(
        lambda name, **how: group.addoption(name, **{**how, "help": argparse.SUPPRESS})
    )
    group.addoption("--crosswind-plan", help=argparse.SUPPRESS)
    group.addoption("--crosswind-trials", action="store_true", help=argparse.SUPPRESS)
    group.addoption("--crosswind-run", action="store_true", help=argparse.SUPPRESS)
    group.addoption("--crosswind-as-baseline", action="store_true", help=argparse.SUPPRESS)


def pytest_configure(config: pytest.Config) -> None:
    for line in MARKERS:
        config.addinivalue_line("markers", line)
    config.pluginmanager.register(fixtures, "crosswind-fixtures")
    config.pluginmanager.register(trial_fixtures, "crosswind-trial-fixtures")
    if config.option.help or config.option.markers:
        return
    try:
        _configure(config)
    except UsageError as error:
        pytest.exit(f"crosswind: {error}", EXIT_USAGE)
    except HarnessError as error:
        pytest.exit(f"crosswind: {error}", EXIT_STATUS["incomplete"])


def _configure(config: pytest.Config) -> None:
    options, here = config.option, config.invocation_params.dir
    if options.crosswind_run and not options.file_or_dir:
        config.args = [str(shipped.SUITES)]
    config.stash[fixtures.CHOICES] = choices = resolve(options)
    worker = getattr(config, "workerinput", None)
    chosen = (worker["crosswind_out"] or _scratch(config)) if worker else options.out
    config.stash[trial_fixtures.OUT] = out = here / chosen if chosen else default_folder(here)
    scope = scope_of(config, choices.profile)
    planner = Planner(choices, scope)
    _stop_on_sigterm(config)
    parts: list[Any] = [planner, Runner(choices, out, keep_evidence=options.keep_evidence)]
    if worker:
        parts += [RollSender(planner), LongestFirst()]
        if worker["crosswind_out"]:
            _die_with_controller()
        else:
            parts.append(EvidenceSender(out))
    else:
        recorder = Recorder(choices, scope, planner, out, strict_known=options.strict_known)
        asked = options.crosswind_run or options.profile or options.build or options.out
        asked = asked or options.baseline or options.config or options.replace
        recorder.options = lab_arguments(options)
        recorder.expected = bool(asked or not scope.selection)
        if asked and not options.collectonly:
            _prepare(choices, recorder)
            # Building roots and importing images happen once, and are no part of a run's time.
            recorder.restart_clock()
        parts += [EvidenceReceiver(out), recorder]
        if options.baseline and not (options.crosswind_as_baseline or options.collectonly):
            run_baseline(config, out)
            recorder.restart_clock()
            parts.append(BaselineJudge(out))
    for part in parts:
        config.pluginmanager.register(part, f"crosswind-{type(part).__name__.lower()}")


def _die_with_controller() -> None:
    """Left to itself, a worker would keep its lab for several seconds after a SIGKILL."""
    if sys.platform == "linux":
        set_parent_death_signal = 1
        ctypes.CDLL(None).prctl(set_parent_death_signal, int(signal.SIGKILL))


def _scratch(config: pytest.Config) -> str:
    folder = tempfile.TemporaryDirectory(prefix="crosswind-worker-")
    config.add_cleanup(folder.cleanup)
    return folder.name


def _prepare(choices: Options, recorder: Recorder) -> None:
    """Builds with progress in view. What cannot be had is reported by each test that needs it."""
    supply = choices.settings.supply
    try:
        # A build of the user's own may prove to be bad input, which must leave --out untouched.
        with contextlib.suppress(HarnessError):
            supply.prepare({n for (n, _), s in supply.sources.items() if s not in DEBIAN.values()})
        recorder.claim_folder()
        with contextlib.suppress(HarnessError):
            choices.settings.prepare(["candidate"])
            _try_site_config(choices.settings)
    except KeyboardInterrupt:
        pytest.exit("crosswind: interrupted", EXIT_STATUS["incomplete"])


def _try_site_config(settings: Settings) -> None:
    """Configures one host of each role, so that a line which HTCondor refuses stops the run."""
    for note in settings.site_config.notes():
        progress(note)
    topology = load_topology("single")
    placements = settings.place(topology, Target(settings.supply.usual_platform))
    if settings.site_config.layers and not any(map(settings.lacks, placements)):
        # A tool that fails for another reason is for the tests to report.
        with Lab(topology, placements, settings) as lab, contextlib.suppress(Violation):
            lab.build()


def _stop_on_sigterm(config: pytest.Config) -> None:
    """CI cancels a job with SIGTERM, which should end a run as Ctrl-C does."""
    if threading.current_thread() is threading.main_thread():
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        config.add_cleanup(lambda: (signal.signal(signal.SIGTERM, before), None)[1])


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """A worker on another machine cannot write to the run's folder."""
    out = node.config.stash[trial_fixtures.OUT]
    node.workerinput["crosswind_out"] = str(out) if node.gateway.spec.popen else ""


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_xdist_auto_num_workers() -> int | None:
    if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ:
        return None
    return min(LABS_PER_CORE * cores(), 32)
