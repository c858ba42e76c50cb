"""The plugin proper: has the options resolved, and registers the parts that do the work."""

import argparse
import os
import shlex
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from crosswind.model import shipped
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.results import EXIT_STATUS, EXIT_USAGE
from crosswind.plugin import fixtures, running, trial_fixtures, workers
from crosswind.plugin.collecting import Collector
from crosswind.plugin.fixtures import OPTIONS
from crosswind.plugin.gate import RECORDER
from crosswind.plugin.markers import declare_markers
from crosswind.plugin.recording import Recorder
from crosswind.run.controller import Controller
from crosswind.run.flags import add_pytest_options
from crosswind.run.options import check_names, resolve
from crosswind.run.scheduling import workers_unseen
from crosswind.run.scope import located, refuse_narrowing, repetitions, scope_of

#: Our defaults for the options that the project has defined for itself.
_shadowed = argparse.ArgumentParser(add_help=False, conflict_handler="resolve")
_parsers: list[pytest.Parser] = []


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("crosswind", "HTCondor conformance (Crosswind)")
    _parsers[:] = [parser]

    def add(flag: str, **how: Any) -> None:
        try:
            group.addoption(flag, **how)
        except (ValueError, argparse.ArgumentError):
            _shadowed.add_argument(flag, **how)

    add_pytest_options(add)


@contextmanager
def _as_exit() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        pytest.exit(f"crosswind: {error}", EXIT_USAGE)
    except (HarnessError, KeyboardInterrupt) as error:
        pytest.exit(f"crosswind: {str(error) or 'interrupted'}", EXIT_STATUS["incomplete"])


def _given(config: pytest.Config) -> argparse.Namespace:
    return argparse.Namespace(**vars(config.option) | vars(_shadowed.parse_args([])))


def _resolve(config: pytest.Config) -> None:
    given, here = _given(config), config.invocation_params.dir
    check_names([str(here), *config.invocation_params.args])
    if given.crosswind_run or given.profile:
        added = shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))
        refuse_narrowing(_parsers[0].parse_known_args(added))
    config.stash[OPTIONS] = resolve(given, here)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    """Before pytest has begun, bad input can still be one line."""
    if not (config.option.help or config.option.markers or hasattr(config, "workerinput")):
        try:
            _resolve(config)
        except UsageError as error:
            print(f"crosswind: {error}", file=sys.stderr)
            return EXIT_USAGE
    return None


# First, so that --out is cleared before another plugin makes a folder in it.
@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    declare_markers(config)
    config.pluginmanager.register(fixtures, "crosswind-fixtures")
    config.pluginmanager.register(trial_fixtures, "crosswind-trial-fixtures")
    if not (config.option.help or config.option.markers):
        with _as_exit():
            _configure(config)


def _configure(config: pytest.Config) -> None:
    given, here = _given(config), config.invocation_params.dir
    if worker := hasattr(config, "workerinput"):
        config.stash[OPTIONS] = resolve(workers.as_told(config, given), here)
    elif OPTIONS not in config.stash:
        _resolve(config)
    options = config.stash[OPTIONS]
    paths = [str(shipped.SUITES)] if given.crosswind_run and not given.file_or_dir else config.args
    scope = scope_of(paths, given, options, here)
    found = [each for path in paths for each in located(path, given, here)]
    config.args = [each for path in found for each in repetitions(path, given)]
    _stop_on_sigterm(config)
    collector = Collector(options, scope)
    parts: dict[str, object] = {"crosswind-collector": collector, "crosswind-running": running}
    if worker:
        parts["crosswind-worker"] = workers.Worker(config, collector)
    else:
        controller = Controller(options, scope)
        if options.asked and not given.collectonly:
            controller.prepare([*config.invocation_params.args, *workers.division(config)])
        parts["crosswind-workers"] = workers
        parts[RECORDER] = Recorder(config, controller, collector)
    for name, part in parts.items():
        config.pluginmanager.register(part, name)


def _stop_on_sigterm(config: pytest.Config) -> None:
    """CI cancels a job with SIGTERM, which should end a run as Ctrl-C does."""
    if threading.current_thread() is threading.main_thread():
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        config.add_cleanup(lambda: (signal.signal(signal.SIGTERM, before), None)[1])


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_xdist_auto_num_workers() -> int | None:
    return None if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ else workers_unseen()
