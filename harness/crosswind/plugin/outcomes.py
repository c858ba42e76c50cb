"""From the way that a test ended to its results. The exception's type decides, not the phase."""

import traceback
from typing import Any

import pytest

from crosswind.condor.redaction import redact
from crosswind.faults.faults import Faults
from crosswind.lab.lab import Lab
from crosswind.lab.load import overload
from crosswind.model.errors import FaultMissed, HarnessError, NotApplicable, Unavailable, Unhealthy
from crosswind.model.known_issues import THEN_FAILED, recognise
from crosswind.model.results import Outcome, Result
from crosswind.model.versions import promised_together
from crosswind.run.cases import Case
from crosswind.run.options import Options


def conclude(lab: Lab, faults: Faults | None, failure: BaseException | None) -> None:
    """Ends every test. A broken lab, a crash or a fault that missed outranks its own failure."""
    __tracebackhide__ = True
    also = f"{THEN_FAILED}{failure}" if failure else ""
    try:
        try:
            lab.check_health()
        finally:
            for fault in faults.applied if faults else ():
                fault.hits()
        if faults and not isinstance(failure, Unhealthy):
            faults.prove()
    except (Unhealthy, FaultMissed) as problem:
        if not isinstance(failure, Unhealthy):
            raise type(problem)(f"{problem}{also}") from failure


def _is_our_own_assert(error: BaseException) -> bool:
    """The harness accuses HTCondor with a `Violation`. Its `assert`s are about itself."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if type(error) is not AssertionError or not frames:
        return False
    package, *below = frames[-1].f_globals.get("__name__", "").split(".")
    return bool(package == "crosswind" and below[:1] != ["suites"])


def outcome_of(error: BaseException | None) -> Outcome:
    if error is None:
        return "passed"
    if isinstance(error, Unavailable | pytest.skip.Exception):
        return "not-run"
    if isinstance(error, pytest.fail.Exception):
        # pytest-timeout ends a test in this way too.
        return "error" if str(error).startswith("Timeout") else "failed"
    if isinstance(error, AssertionError) and not _is_our_own_assert(error):
        return "failed"
    return "error"


def results_of(
    plan: Case, error: BaseException | None, choices: Options, **fields: Any
) -> list[Result]:
    outcome = outcome_of(error)
    message = "" if error is None else redact(str(error))[:4000]
    if outcome == "error" and not isinstance(error, HarnessError):
        message = f"{type(error).__name__}: {message}"
    versions = [build.version for build in fields.get("builds", ())]
    fields["outside_promise"] = not promised_together(versions)
    results = plan.results(outcome=outcome, message=message, **fields)
    # A test that checks several rows is one failure, whichever row it is on record under.
    recognised = [recognise(result, choices.known_issues) for result in results]
    if any(each.intermittent for each in recognised):
        results = [result.model_copy(update={"intermittent": True}) for result in results]
    if reference := next((each.reference for each in recognised if each.reference), None):
        return [r.model_copy(update={"outcome": "known", "reference": reference}) for r in results]
    if outcome == "failed" and (excuse := overload()):
        doubted = {"outcome": "error", "message": f"{excuse}, so this proves nothing: {message}"}
        return [result.model_copy(update=doubted) for result in results]

    def required(result: Result) -> bool:
        row = choices.catalogue.get(result.requirement)
        if outcome == "failed" and row and row.kind == "observed":
            return isinstance(error, Unhealthy)
        return not isinstance(error, NotApplicable)

    return [result.model_copy(update={"required": required(result)}) for result in results]
