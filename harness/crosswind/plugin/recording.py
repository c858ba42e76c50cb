"""Gathers the results in the controlling process, keeps them on disk, and gives the verdict."""

import contextlib
import time
from collections.abc import Generator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pytest

from crosswind.condor.timers import timer_records
from crosswind.model.known_issues import fixed
from crosswind.model.platforms import PLATFORMS
from crosswind.model.results import EXIT_STATUS, EXIT_USAGE, RequirementRecord, Result, Run
from crosswind.model.verdict import judge, uncovered
from crosswind.plugin.planning import Planner
from crosswind.plugin.scope import Scope
from crosswind.report import trials
from crosswind.report.summary import summary
from crosswind.run.folder import claim_folder
from crosswind.run.options import Options
from crosswind.run.shards import Roll

_UNFINISHED = "the run did not reach its end"
#: Rewriting a large record after every test would take the CPU from the labs.
_SAVING_SHARE = 0.02


class Recorder:
    """Does nothing in a session that has no test of a lab, unless it is `expected` to."""

    def __init__(
        self, choices: Options, scope: Scope, planner: Planner, out: Path, *, strict_known: bool
    ) -> None:
        self.expected = False
        #: For the record, so that a report can say how to repeat a test.
        self.options: list[str] = []
        self._choices = choices
        self._scope = scope
        self._planner = planner
        self._out = out
        self._strict_known = strict_known
        self._started = time.time()
        self._next_save = 0.0
        self._claim: Any = None
        self._results: dict[str, list[Result]] = {}
        self._roll: Roll = {}
        self._problems: list[str] = []
        self._mistake = ""
        self._others_failed = False
        self._closing: list[str] = []

    def claim_folder(self) -> None:
        self._claim = self._claim or claim_folder(self._out)

    def restart_clock(self) -> None:
        self._started = time.time()

    def _call_roll(self, roll: Roll) -> None:
        self._roll.update(roll)
        for nodeid, results in roll.items():
            if nodeid not in self._results:
                self._results[nodeid] = [Result.model_validate(each) for each in results]

    def pytest_collection_finish(self) -> None:
        self._call_roll(self._planner.roll)
        self._mistake = self._planner.mistake

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        output = getattr(node, "workeroutput", {})
        self._call_roll(output.get("crosswind_roll", {}))
        self._mistake = self._mistake or output.get("crosswind_mistake", "")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        problem = f"{report.nodeid} could not be collected"
        lost = report.failed or (report.skipped and not self._scope.selection)
        if lost and problem not in self._problems:
            self._problems.append(problem)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._call_roll(getattr(report, "crosswind_roll", {}))
        if results := getattr(report, "crosswind", None):
            self._results[report.nodeid] = [Result.model_validate(each) for each in results]
            if time.monotonic() >= self._next_save:
                began = time.process_time()
                # The last save says what is wrong, if that is still so then.
                with contextlib.suppress(OSError):
                    self._save(self._run([_UNFINISHED]))
                rest = (time.process_time() - began) / _SAVING_SHARE
                self._next_save = time.monotonic() + rest if rest > 1 else 0
        elif report.failed and report.nodeid not in self._results:
            self._others_failed = True
        elif report.failed and report.when not in ("setup", "call", "teardown"):
            lost = {"outcome": "error", "message": report.longreprtext, "required": True}
            results = self._results[report.nodeid]
            self._results[report.nodeid] = [each.model_copy(update=lost) for each in results]

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        if report.failed and (results := getattr(report, "crosswind", None)):
            failed = results[0]["outcome"] == "failed"
            return ("failed", "F", "FAILED") if failed else ("error", "E", "ERROR")
        return None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(
        self, session: pytest.Session, exitstatus: int
    ) -> Generator[None, None, None]:
        self._finish(session, exitstatus)
        yield
        if terminal := session.config.pluginmanager.get_plugin("terminalreporter"):
            for line in self._closing:
                terminal.write_line(line)

    def _finish(self, session: pytest.Session, exitstatus: int) -> None:
        nothing = self.expected and not self._results and not self._problems
        if self._mistake or (nothing and exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED):
            selection = self._scope.selection
            none = f"no test matches `{selection}`" if selection else "no test was collected"
            mistake = self._mistake or none
            self._closing = [f"crosswind: {mistake}"]
            session.exitstatus = EXIT_USAGE
            return
        unasked = session.config.option.collectonly or exitstatus == pytest.ExitCode.USAGE_ERROR
        if unasked or not (self.expected or self._results):
            return
        stopped = exitstatus in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR)
        problems = [_UNFINISHED] * stopped + ["a test without a lab failed"] * self._others_failed
        run = self._run(problems)
        self._closing = ["", *summary(run), f"Results: {self._out}"]
        if session.config.option.crosswind_trials:
            self._closing[1:1] = [*trials.as_markdown(run).splitlines(), ""]
        session.exitstatus = EXIT_STATUS[run.verdict]
        try:
            from crosswind.report.views import write_views  # noqa: PLC0415 - slow to load

            self._save(run)
            write_views(run, self._out)
        except OSError as error:
            self._closing.append(f"crosswind: cannot write the results: {error}")
            session.exitstatus = session.exitstatus or EXIT_STATUS["incomplete"]

    def _save(self, run: Run) -> None:
        self.claim_folder()
        run.save(self._out)

    def _run(self, problems: list[str]) -> Run:
        choices, scope, settings = self._choices, self._scope, self._choices.settings
        results = [result for each in self._results.values() for result in each]
        if scope.profile and not scope.selection:
            tested = {each.platform for each in results if each.required}
            platforms = [p for p in PLATFORMS if p in tested or p in choices.required_platforms]
            runtime = settings.runtimes.usual
            results += uncovered(results, choices.catalogue, scope.profile, platforms, runtime)
        ran = {each.platform for each in results if each.outcome != "not-run"}
        if choices.shard:
            # The other shards' tests count towards coverage, and are theirs to answer for.
            others = self._roll.keys() - choices.shard.share(self._roll)
            theirs = {self._roll[nodeid][0]["test"] for nodeid in others}
            ran |= {each.platform for each in results if each.test in theirs and each.required}
            results = [each for each in results if each.test not in theirs]
        problems = [*problems, *self._problems]
        if scope.ignored:
            count, first = len(scope.ignored), scope.ignored[0]
            problems.append(f"{count} test file(s) were ignored, the first being {first}")
        problems += [f"nothing ran on {p}" for p in sorted(choices.required_platforms - ran)]
        no_longer = fixed(results, choices.known_issues)
        builds = [*settings.supply.records(), *(b for each in results for b in each.builds)]
        rows = {each.requirement: choices.catalogue.get(each.requirement) for each in results}
        return Run(
            verdict=judge(results, problems, stale_known=self._strict_known and bool(no_longer)),
            seconds=round(time.time() - self._started, 1),
            started=self._started,
            crosswind=version("crosswind"),
            profile=scope.profile,
            selection=scope.selection,
            runtime=settings.runtimes.usual,
            config_sha256=settings.site_config.sha256,
            shard=choices.shard.record(self._roll) if choices.shard else None,
            builds=sorted({(b.name, b.platform): b for b in builds}.values(), key=lambda b: b.name),
            options=self.options,
            timers=timer_records(),
            problems=problems,
            fixed=no_longer,
            strict_known=self._strict_known,
            requirements={
                name: RequirementRecord(text=row.text, source=row.source, kind=row.kind)
                for name, row in rows.items()
                if row
            },
            results=results,
        )
