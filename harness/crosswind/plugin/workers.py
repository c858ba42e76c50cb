"""What passes between pytest-xdist's controller and its workers, here or on other machines."""

import ctypes
import io
import shlex
import signal
import sys
import tempfile
import zipfile
from argparse import Namespace
from collections.abc import Generator, Sequence
from typing import Any

import pytest

from crosswind.plugin.collecting import Collector
from crosswind.plugin.fixtures import CASE, OPTIONS
from crosswind.run.scheduling import order

_SET_PARENT_DEATH_SIGNAL = 1


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config: pytest.Config, specs: Sequence[Any]) -> None:
    """xdist refuses an argument that is a path unless it copies it, but not one in addopts."""
    if not all(spec.popen for spec in specs):
        given = config.invocation_params
        early = [each for each in given.args if each.startswith(("--config-file=", "--rootdir="))]
        addopts = shlex.join([*config.getini("addopts"), *given.args])
        config.invocation_params = pytest.Config.InvocationParams(
            args=[*early, "-o", f"addopts={addopts}"], plugins=given.plugins, dir=given.dir
        )


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """A worker on another machine cannot write to the run's folder."""
    options = node.config.stash[OPTIONS]
    out = str(options.out) if node.gateway.spec.popen else ""
    node.workerinput["crosswind"] = {"out": out, "seed": options.seed}


def division(config: pytest.Config) -> list[str]:
    """The arguments with which another session would divide its work as this one does."""
    given = config.option
    if not getattr(given, "tx", None):
        return []
    count = [f"-n{given.numprocesses}"] if given.numprocesses else []
    return [*count, f"--dist={given.dist}", "--maxschedchunk=1"]


def as_told(config: pytest.Config, given: Namespace) -> Namespace:
    """A worker's options, with what the controller chose for all."""
    told = {"out": "", **vars(config)["workerinput"].get("crosswind", {})}
    if not told["out"]:
        scratch = tempfile.TemporaryDirectory(prefix="crosswind-worker-")
        config.add_cleanup(scratch.cleanup)
        told["out"] = scratch.name
    return Namespace(**vars(given) | told)


class Worker:
    def __init__(self, config: pytest.Config, collector: Collector) -> None:
        self._out = config.stash[OPTIONS].out
        self._collector = collector
        self._reported = False
        self._workers = vars(config)["workerinput"]["workercount"]
        told = vars(config)["workerinput"].get("crosswind")
        self._shares_folder = bool(told and told["out"])
        if sys.platform == "linux" and (self._shares_folder or told is None):
            # Left to itself, it would keep its lab for seconds after the controller's SIGKILL.
            ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, int(signal.SIGKILL))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        yield
        # Other tests may share fixtures, and so depend on their order.
        if all(CASE in item.stash for item in items):
            cases = [item.stash[CASE] for item in items]
            items[:] = [items[n] for n in order(cases, self._workers)]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self._reported:
            self._reported = True
            # As one string, since xdist takes ten times as long to send it field by field.
            vars(report)["crosswind_census"] = self._collector.census.model_dump_json()
        results = getattr(report, "crosswind", None)
        if results and results[0]["evidence"] and not self._shares_folder:
            packed = io.BytesIO()
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
                for path in (self._out / results[0]["evidence"]).rglob("*"):
                    archive.write(path, path.relative_to(self._out))
            vars(report)["crosswind_evidence"] = packed.getvalue()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._reported:
            output = vars(session.config)["workeroutput"]
            output["crosswind_census"] = self._collector.census.model_dump_json()
