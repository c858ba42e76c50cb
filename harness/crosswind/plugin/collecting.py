"""Gives each collected test of a lab its case, and keeps to the run's scope."""

import gc
import re
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path

import pytest

from crosswind.model.errors import UsageError
from crosswind.model.platforms import Target
from crosswind.model.test_ids import former_id
from crosswind.plugin.fixtures import CASE
from crosswind.run.crossing import Crossing
from crosswind.run.options import Options, check_names
from crosswind.run.planning import MarkedTest, make_case, stable_path, targets
from crosswind.run.recording import Census
from crosswind.run.scope import Scope

#: Seconds for one test, unless it has a `timeout` marker. Every wait has its own, shorter limit.
TIMEOUT = 900


def _needs_hosts(fixtures: Sequence[str]) -> bool:
    """A project's own `lab` does not ask for this one."""
    return "crosswind_attempt" in fixtures


def _marked(item: pytest.Function, params: Mapping[str, object]) -> MarkedTest:
    file = stable_path(item.path, item.config.invocation_params.dir)
    test = f"{file}::{item.nodeid.partition('::')[2]}"
    repeated = any("repeat_step" in name for name in params)
    target = params["target"]
    assert isinstance(target, Target)
    return MarkedTest(
        test,
        item.path,
        item.originalname,
        target,
        [node.own_markers for node in item.iter_parents()],
        repeat_of=re.sub(r"-\d+-\d+\]$", "]", test) if repeated else "",
    )


class Collector:
    def __init__(self, options: Options, scope: Scope) -> None:
        self.census = Census()
        self._options = options
        self._scope = scope
        self._tests: dict[pytest.Item, MarkedTest] = {}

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
            in_guests = bool(metafunc.definition.get_closest_marker("vm"))
            chosen = targets(self._options.settings, in_guests=in_guests)
            usual = [pytest.param(each, id=str(each)) for each in chosen]
            further = [
                pytest.param(
                    Target(each.platform), id=str(each), marks=pytest.mark.variant(**each.choices)
                )
                for each in self._crossings(_marked(metafunc.definition, {"target": chosen[0]}))
            ]
            metafunc.parametrize("target", [*usual, *further])

    def _crossings(self, test: MarkedTest) -> list[Crossing]:
        try:
            return self._scope.crossings(test, self._options)
        except UsageError:
            # Planning the test's usual run meets the same mistake, and reports it.
            return []

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if isinstance(item, pytest.Function) and _needs_hosts(item.fixturenames):
            self._tests[item] = test = _marked(item, item.callspec.params)
            # So that -k takes a requirement's id, and the name of a file that the test has left.
            words = [str(name) for each in test.marked("requirement") for name in each.args]
            former_file = Path(former_id(test.id).partition("::")[0])
            item.extra_keyword_matches.update([*words, former_file.name])

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        yield
        scope, shard, roll = self._scope, self._options.shard, self.census.roll
        chosen = {item for item in items if item in self._tests}
        chosen -= {item for item in chosen if scope.drops(self._tests[item].id)}
        for item, test in self._tests.items():
            try:
                if scope.whole or item in chosen:
                    self._enrol(item, test)
            except UsageError as error:
                self.census.mistake = f"{test.id.partition('[')[0]}: {error}"
                items.clear()
                return
        ours = shard.share(roll) if shard else roll
        kept = {item for item in chosen if self._tests[item].id in ours}
        config.hook.pytest_deselected(
            items=[i for i in items if i in self._tests and i not in kept]
        )
        items[:] = [item for item in items if item in kept or item not in self._tests]

    def _enrol(self, item: pytest.Item, test: MarkedTest) -> None:
        check_names([str(item.path)])
        if self._scope.includes(test, self._options):
            item.stash[CASE] = case = make_case(test, self._options)
            self.census.roll[test.id] = [each.model_dump(mode="json") for each in case.unreached()]
            self.census.nodeids[test.id] = item.nodeid
            timed = item.get_closest_marker("timeout") or item.config.getoption("timeout", None)
            if timed is None and item.config.pluginmanager.has_plugin("timeout"):
                item.add_marker(pytest.mark.timeout(TIMEOUT * self._options.settings.slowdown))
