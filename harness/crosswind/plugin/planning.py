"""Gives each collected test its plan, and keeps to the run's scope. Works in any worker."""

import gc
from collections.abc import Generator, Sequence

import pytest

from crosswind.model.errors import UsageError
from crosswind.plugin.plans import PLAN, make_plan, stable_id, targets
from crosswind.plugin.scope import Scope
from crosswind.run.options import Options
from crosswind.run.shards import Roll

#: Seconds for one test, unless it has a `timeout` marker. Every wait has its own, shorter limit.
TIMEOUT = 900


def _needs_hosts(fixtures: Sequence[str]) -> bool:
    return "target" in fixtures and ("lab" in fixtures or "trials" in fixtures)


class Planner:
    def __init__(self, choices: Options, scope: Scope) -> None:
        self._choices = choices
        self._scope = scope
        self.roll: Roll = {}
        #: What is wrong with a test's markers or topology.
        self.mistake = ""

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        """What collection makes lives for the whole run, so searching it for garbage is waste."""
        if not gc.isenabled():
            return (yield)
        gc.disable()
        try:
            return (yield)
        finally:
            gc.freeze()
            gc.enable()

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if _needs_hosts(metafunc.fixturenames):
            metafunc.parametrize(
                "target", targets(metafunc.definition, self._choices.settings), ids=str
            )

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        collected = list(items)
        for item in collected:
            # So that `-k ADS-08` selects the tests of a requirement.
            for marker in item.iter_markers("requirement"):
                item.extra_keyword_matches.update(map(str, marker.args))
        yield
        # A whole profile answers for its tests even if an option such as --deselect drops them.
        for item in items if self._scope.selection else collected:
            if isinstance(item, pytest.Function) and _needs_hosts(item.fixturenames):
                try:
                    self._plan(item)
                except UsageError as error:
                    self.mistake = f"{stable_id(item).partition('[')[0]}: {error}"
                    items.clear()
                    return
        shard = self._choices.shard
        ours = shard.share(self.roll) if shard else self.roll
        if outside := [item for item in items if PLAN in item.stash and item.nodeid not in ours]:
            config.hook.pytest_deselected(items=outside)
            dropped = set(outside)
            items[:] = [item for item in items if item not in dropped]

    def _plan(self, item: pytest.Function) -> None:
        item.stash[PLAN] = plan = make_plan(item, self._choices)
        if self._scope.includes(plan, self._choices.catalogue):
            self.roll[item.nodeid] = [each.model_dump(mode="json") for each in plan.unreached()]
            if not item.get_closest_marker("timeout") and not item.config.getoption("timeout"):
                item.add_marker(pytest.mark.timeout(TIMEOUT))


class RollSender:
    """Under pytest-xdist only workers collect, so each tells the controller what it found."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._sent = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self._sent:
            self._sent = True
            vars(report)["crosswind_roll"] = self._planner.roll

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        output = vars(session.config)["workeroutput"]
        output["crosswind_mistake"] = self._planner.mistake
        output["crosswind_roll"] = {} if self._sent else self._planner.roll
