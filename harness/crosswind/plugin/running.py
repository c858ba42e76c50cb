"""Runs one planned test, and hangs its results on pytest's report. Works in any worker."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from crosswind.condor.redaction import redact
from crosswind.diagnose.diagnosis import diagnose
from crosswind.lab.evidence import collect_evidence
from crosswind.lab.load import await_room
from crosswind.model.errors import FaultMissed, HarnessError, NotApplicable, Unavailable
from crosswind.model.results import Result
from crosswind.plugin.fixtures import FAULTS, LAB
from crosswind.plugin.outcomes import conclude, outcome_of, results_of
from crosswind.plugin.plans import PLAN
from crosswind.plugin.trial_fixtures import TRIALS
from crosswind.run.options import Options


@dataclass
class _Progress:
    started: float
    results: list[Result] | None = None


_PROGRESS = pytest.StashKey[_Progress]()


class Runner:
    """A report's `crosswind` is the test's results; a later report's replaces an earlier one's."""

    def __init__(self, choices: Options, out: Path, *, keep_evidence: bool) -> None:
        self._choices = choices
        self._out = out
        self._keep_evidence = keep_evidence

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        plan = item.stash.get(PLAN, None)
        if plan and plan.obstacle:
            raise (Unavailable if plan.required else NotApplicable)(plan.obstacle)
        if plan:
            await_room(self._choices.settings.supply.cache)
            item.stash[_PROGRESS] = _Progress(time.time())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        if trials := item.stash.get(TRIALS, None):
            try:
                returned = yield
            except (AssertionError, HarnessError, KeyboardInterrupt) as error:
                if trials.stop.is_set():
                    item.session.shouldstop = "interrupted"
                trials.conclude(error)
                raise
            trials.conclude(None)
            return returned
        if LAB not in item.stash:
            return (yield)
        lab = item.stash[LAB]
        try:
            returned = yield
        except FaultMissed as miss:
            # A daemon that has crashed sends nothing for a fault to hit.
            conclude(lab, None, miss)
            raise
        except (AssertionError, pytest.fail.Exception) as failure:
            if outcome_of(failure) == "failed":
                conclude(lab, item.stash.get(FAULTS, None), failure)
            raise
        conclude(lab, item.stash.get(FAULTS, None), None)
        return returned

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        error = call.excinfo.value if call.excinfo else None
        if PLAN in item.stash and call.excinfo and isinstance(error, Unavailable):
            # Left as it is, pytest would spend time on a traceback that nobody sees.
            call.excinfo = pytest.ExceptionInfo.from_exception(_as_skip(str(error)))
        report = yield
        if PLAN not in item.stash:
            return report
        progress = item.stash.setdefault(_PROGRESS, _Progress(call.start))
        # A lab that cannot be destroyed is an error, unless the test had already failed.
        ended_badly = progress.results and progress.results[0].outcome in ("failed", "error")
        if call.when == "call" or (error is not None and not ended_badly):
            progress.results = self._results(item, error, report, progress.started)
            _restate(report, progress.results)
        if call.when == "teardown" and LAB in item.stash:
            del item.stash[LAB]
        return report

    def _results(
        self,
        item: pytest.Item,
        error: BaseException | None,
        report: pytest.TestReport,
        started: float,
    ) -> list[Result]:
        plan, fields = item.stash[PLAN], dict[str, Any]()
        lab, faults = item.stash.get(LAB, None), item.stash.get(FAULTS, None)
        if lab and lab.nodes:
            fields["builds"] = lab.builds()
        if trials := item.stash.get(TRIALS, None):
            fields.update(trials.fields())
        if faults:
            fields["faults"] = [fault.record() for fault in faults.applied]
        numbers = [(k, v) for k, v in item.user_properties if isinstance(v, int | float)]
        fields["measured"] = {name: round(value, 2) for name, value in numbers}
        if outcome_of(error) in ("failed", "error"):
            fields["traceback"] = redact(report.longreprtext)
        wanted = "traceback" in fields or (self._keep_evidence and error is None)
        if lab and wanted and report.when != "teardown":
            fields["evidence"] = plan.evidence_folder
            try:
                collect_evidence(lab, self._out / fields["evidence"])
            except OSError as lost:
                report.sections.append(("evidence is incomplete", str(lost)))
            report.sections.append(("evidence", str(self._out / fields["evidence"])))
            if error is not None:
                fields["diagnosis"] = found = diagnose(self._out / fields["evidence"]).findings[:5]
                report.sections += [("diagnosis", finding.as_text()) for finding in found[:2]]
        seconds = round(time.time() - started, 2)
        return results_of(plan, error, self._choices, started=started, seconds=seconds, **fields)


def _as_skip(reason: str) -> BaseException:
    try:
        raise pytest.skip.Exception(reason, _use_item_location=True)
    except pytest.skip.Exception as skip:
        return skip


def _restate(report: pytest.TestReport, results: list[Result]) -> None:
    """Makes pytest's own line agree with the results."""
    first = results[0]
    if report.failed and redact(report.longreprtext) != report.longreprtext:
        report.longrepr = first.traceback
    if first.outcome == "known":
        report.outcome, report.wasxfail = "skipped", f"known: {first.reference}"
    elif first.outcome == "failed" and not any(result.required for result in results):
        report.outcome, report.wasxfail = "skipped", "an observed behaviour changed"
    vars(report)["crosswind"] = [result.model_dump(mode="json") for result in results]
