"""Hands every report that pytest makes to the controller, and ends with the controller's status."""

import io
import zipfile
from collections.abc import Generator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

from crosswind.model.results import Result
from crosswind.plugin.collecting import Collector
from crosswind.plugin.fixtures import OPTIONS, terminal
from crosswind.run.cases import UNREACHED
from crosswind.run.controller import Controller, Ending
from crosswind.run.outcomes import fit_to_keep
from crosswind.run.recording import Census

if TYPE_CHECKING:
    from crosswind.run.progress import Meter

_STOPPED = (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR)


class Recorder:
    def __init__(self, config: pytest.Config, controller: Controller, collector: Collector) -> None:
        #: None until the session has ended, and then if it was none of Crosswind's business.
        self.ending: Ending | None = None
        self._config = config
        self._controller = controller
        self._recording = controller.recording
        self._collector = collector
        self._meter: Meter | None = None
        self._metering = ExitStack()
        given = config.option
        self._metered = given.crosswind_run and given.verbose < 0 and not given.usepdb

    def pytest_collection_finish(self) -> None:
        self._expect(self._collector.census)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if census := getattr(node, "workeroutput", {}).get("crosswind_census"):
            self._recording.expect(Census.model_validate_json(census))

    def _expect(self, census: Census) -> None:
        self._recording.expect(census)
        shard = self._config.stash[OPTIONS].shard
        if self._metered and census.roll and not (self._meter or self._config.option.collectonly):
            from crosswind.run.progress import Meter  # noqa: PLC0415 - workers need no `rich`

            ours = shard.share(census.roll) if shard else census.roll
            tests = [test for test in ours if census.roll[test][0]["message"] == UNREACHED]
            self._meter = Meter(tests, self._metering.enter_context(terminal(self._config)))
            self._metering.callback(self._meter.stop)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if isinstance(report.longrepr, tuple | list):
            file, _, reason = report.longrepr
            self._recording.note_problem(fit_to_keep(f"{file} did not run. {reason}"))
        elif not report.passed:
            name = report.nodeid or "a file"
            self._recording.note_problem(fit_to_keep(f"{name} could not be collected"))

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if census := vars(report).pop("crosswind_census", None):
            self._expect(Census.model_validate_json(census))
        if packed := vars(report).pop("crosswind_evidence", None):
            with zipfile.ZipFile(io.BytesIO(packed)) as archive:
                names = [name for name in archive.namelist() if name.startswith("evidence/")]
                archive.extractall(self._config.stash[OPTIONS].out, names)
        if results := [Result.model_validate(row) for row in getattr(report, "crosswind", ())]:
            self._controller.note(results)
            if self._meter:
                self._meter.note(results[0])
        if not (report.passed or report.skipped):
            test, text = getattr(report, "crosswind_test", None), fit_to_keep(report.longreprtext)
            self._recording.note_failed_report(report.nodeid, test, text or report.outcome)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> Generator[None, Any, Any]:
        category, letter, word = yield
        if report.failed and (results := getattr(report, "crosswind", None)):
            failed = results[0]["outcome"] == "failed"
            category, letter, word = (
                ("failed", "F", "FAILED") if failed else ("error", "E", "ERROR")
            )
        return category, "" if self._metered else letter, word

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(
        self, session: pytest.Session, exitstatus: int
    ) -> Generator[None, None, None]:
        self._metering.close()
        self.ending = self._end(session, exitstatus)
        yield
        if self.ending:
            session.exitstatus = self.ending.status
            if reporter := session.config.pluginmanager.get_plugin("terminalreporter"):
                for line in self.ending.lines:
                    reporter.write_line(line)

    def _end(self, session: pytest.Session, exitstatus: int) -> Ending | None:
        controller, given = self._controller, self._config.option
        nothing = exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED
        if refusal := controller.refusal(found_nothing=nothing):
            return refusal
        lists = given.collectonly or given.showfixtures or given.show_fixtures_per_test
        if lists or exitstatus == pytest.ExitCode.USAGE_ERROR or not controller.is_wanted:
            return None
        return controller.end(
            stopped=exitstatus in _STOPPED,
            failures_counted=session.testsfailed or int(exitstatus == pytest.ExitCode.TESTS_FAILED),
            with_trials=given.crosswind_trials,
        )
