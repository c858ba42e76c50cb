"""Tells a test's attempt of all that goes wrong, and hangs the results on pytest's reports.

A report's `crosswind` has the results so far, and its `crosswind_test` the test's id.
"""

from collections.abc import Generator
from typing import Any

import pytest

from crosswind.model.errors import HarnessError, Unavailable, Violation
from crosswind.model.results import Result
from crosswind.plugin.exceptions import translated, up_to_the_test
from crosswind.plugin.fixtures import ATTEMPT, CASE, OPTIONS, terminal
from crosswind.run.attempts import Attempt
from crosswind.run.holding import hold
from crosswind.run.outcomes import fit_to_keep

#: Set while the test's function runs, when a report is that of a subtest.
_INSIDE = pytest.StashKey[bool]()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    if case := item.stash.get(CASE, None):
        item.stash[ATTEMPT] = Attempt(case, item.config.stash[OPTIONS])
    return (yield)


@pytest.hookimpl(tryfirst=True, specname="pytest_runtest_setup")
def pytest_runtest_setup_begin(item: pytest.Item) -> None:
    if attempt := item.stash.get(ATTEMPT, None):
        attempt.begin()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, Any]:
    __tracebackhide__ = True
    if (attempt := item.stash.get(ATTEMPT, None)) is None:
        return (yield)
    item.stash[_INSIDE] = True
    try:
        returned = yield
    except BaseException as error:
        own = translated(error)
        if isinstance(error, Violation):
            up_to_the_test(error.__traceback__)
        try:
            attempt.check(own)
        except (Violation, HarnessError) as graver:
            attempt.errors.append(own)
            raise graver.with_traceback(error.__traceback__) from error
        finally:
            if attempt.trials and attempt.trials.stop.is_set():
                item.session.shouldstop = "interrupted"
        raise
    finally:
        item.stash[_INSIDE] = False
    attempt.check(None)
    return returned


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    if (attempt := item.stash.get(ATTEMPT, None)) is None:
        return (yield)
    raised = call.excinfo.value if call.excinfo else None
    if isinstance(raised, Unavailable):
        # Left as it is, pytest would spend time on a traceback that nobody sees.
        call.excinfo = pytest.ExceptionInfo.from_exception(_as_skip(str(raised)))
    before = call.excinfo
    report = yield
    vars(report)["crosswind_test"] = attempt.case.test
    errors = [translated(raised)] if raised is not None else []
    # A plugin of soft assertions leaves no exception, or puts in one of its own afterwards.
    if report.failed and (raised is None or call.excinfo is not before):
        checked = call.when == "call" and not item.get_closest_marker("xfail")
        errors.insert(0, (Violation if checked else HarnessError)(report.longreprtext))
    elif report.skipped and raised is None:
        errors.append(Unavailable(f"a plugin skipped it: {report.longreprtext}"))
    attempt.errors += errors
    if errors and not isinstance(errors[-1], Unavailable):
        attempt.traceback = attempt.traceback or fit_to_keep(report.longreprtext)
    inside = item.stash.get(_INSIDE, False)
    if not inside and (call.when == "call" or (errors and call.when == "setup")):
        report.sections += attempt.sum_up(item.user_properties)
    if errors or (call.when == "call" and not inside):
        _restate(report, attempt.results())
    return report


def pytest_exception_interact(node: pytest.Item, report: pytest.TestReport) -> None:
    attempt = node.stash.get(ATTEMPT, None)
    if attempt and attempt.options.hold and report.failed:
        node.ihook.pytest_timeout_cancel_timer(item=node)
        with terminal(node.config) as stream:
            hold(attempt, lambda line: print(f"\ncrosswind: {line}", file=stream))


def _as_skip(reason: str) -> BaseException:
    try:
        raise pytest.skip.Exception(fit_to_keep(reason), _use_item_location=True)
    except pytest.skip.Exception as skip:
        return skip


def _restate(report: pytest.TestReport, results: list[Result]) -> None:
    """Makes pytest's own line agree with the results, and fit to be shown and sent."""
    first = results[0]
    if report.failed and (text := fit_to_keep(report.longreprtext)) != report.longreprtext:
        report.longrepr = text
    report.sections = [(title, fit_to_keep(text)) for title, text in report.sections]
    if report.failed and first.outcome == "known":
        report.outcome, report.wasxfail = "skipped", f"known: {first.reference}"
    elif report.failed and not any(result.required for result in results):
        report.outcome, report.wasxfail = "skipped", "an observed behaviour changed"
    vars(report)["crosswind"] = [result.model_dump(mode="json") for result in results]
