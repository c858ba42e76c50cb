"""What pytest loads in every project. It brings in the plugin only when that is asked for.

It is asked for by an option that nothing else defines, by a conftest that imports Crosswind, or
by a test that takes one of its fixtures where nothing else provides it. So a project keeps its
own `lab` and its own `--config`, and pays for no slow import.
"""

import sys
from collections.abc import Generator
from typing import Any

import pytest

from crosswind.plugin.markers import declare_markers
from crosswind.run.flags import add_pytest_options, flags_of

PLUGIN = "crosswind.plugin.hooks"
RECORDER = "crosswind-recorder"

_FIXTURES = {"lab", "execute", "faults", "trials", "sweep"}


def _load(config: pytest.Config) -> None:
    from crosswind.run.bytecode import keep_bytecode  # noqa: PLC0415

    keep_bytecode()
    config.pluginmanager.import_plugin(PLUGIN)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    yield
    if early_config.pluginmanager.has_plugin(PLUGIN):
        return
    unknown = {each.partition("=")[0] for each in parser.parse_known_and_unknown_args(args)[1]}
    if "crosswind.testing" in sys.modules or unknown.intersection(flags_of(add_pytest_options)):
        _load(early_config)


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    if not (config.pluginmanager.has_plugin(PLUGIN) or config.pluginmanager.is_blocked(PLUGIN)):
        # A module's markers are read before its tests can be looked at.
        declare_markers(config)
        config.pluginmanager.register(_Lookout(config), "crosswind-lookout")


class _Lookout:
    """Loads the plugin at the first sign of a test of a lab, and tells it what it has missed."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._missed: list[tuple[str, object]] = []

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(
        self, collector: pytest.Collector, name: str, obj: object
    ) -> Generator[None, Any, Any]:
        made = yield
        if not (isinstance(made, list) and any(map(_lacks_our_fixture, made))):
            return made
        self._hand_over()
        return collector.ihook.pytest_pycollect_makeitem(collector=collector, name=name, obj=obj)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._missed.append(("pytest_collectreport", report))

    # Under pytest-xdist this process collects nothing, and learns of such a test from a worker.

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed or hasattr(report, "crosswind_census"):
            self._missed.append(("pytest_runtest_logreport", report))
        if hasattr(report, "crosswind_census"):
            self._hand_over()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if "crosswind_census" in getattr(node, "workeroutput", {}):
            self._missed.append(("pytest_testnodedown", node))
            self._hand_over()

    def _hand_over(self) -> None:
        plugins = self._config.pluginmanager
        plugins.unregister(self)
        _load(self._config)
        if recorder := plugins.get_plugin(RECORDER):
            for hook, argument in self._missed:
                getattr(recorder, hook)(argument)


def _lacks_our_fixture(item: object) -> bool:
    if not isinstance(item, pytest.Function):
        return False
    # pytest has no public way to ask which of a test's fixtures it has found.
    return bool(
        _FIXTURES.intersection(item.fixturenames) - item._fixtureinfo.name2fixturedefs.keys()
    )
