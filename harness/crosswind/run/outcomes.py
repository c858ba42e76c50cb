"""From the ways in which a test went wrong to its results. Types decide, not words or phases."""

from collections.abc import Sequence
from typing import Any

from crosswind.condor.redaction import redact
from crosswind.model.errors import (
    FaultMissed,
    HarnessError,
    LabBroken,
    NotApplicable,
    Unavailable,
    Unhealthy,
    Violation,
)
from crosswind.model.failures import Failure, tell, tell_with_stacks
from crosswind.model.files import printable
from crosswind.model.known_issues import KnownIssue, recognise
from crosswind.model.requirements import Catalogue
from crosswind.model.results import Result
from crosswind.model.versions import promised_together
from crosswind.run.cases import Case

_MAX_TEXT = 4000
_MAX_FAILURES = 20


def fit_to_keep(text: str) -> str:
    return printable(redact(text))


def results_of(
    case: Case,
    errors: Sequence[BaseException],
    catalogue: Catalogue,
    issues: Sequence[KnownIssue],
    overload: str | None,
    **fields: Any,
) -> list[Result]:
    """`errors` are in the order in which they came. Only a `Violation` accuses HTCondor.

    `overload` says why a missed deadline proves nothing at the moment, if that is so.
    """
    versions = [build.version for build in fields.get("builds", ())]
    fields["outside_promise"] = not promised_together(versions)
    failures, others = _parted(errors)

    def results(outcome: str, message: str = "", **more: Any) -> list[Result]:
        made = case.results(outcome=outcome, message=message[:_MAX_TEXT], **fields, **more)
        return recognise(made, issues)

    def required(result: Result) -> bool:
        row = catalogue.get(result.requirement)
        return not row or row.kind != "observed" or any(isinstance(e, Unhealthy) for e in errors)

    failed = results("failed", tell_with_stacks(failures), failures=failures) if failures else []
    failed = [each.model_copy(update={"failures": failures[:_MAX_FAILURES]}) for each in failed]
    if failed and failed[0].outcome == "failed":
        if overload and all(each.kind == "deadline" for each in failures):
            return results("error", f"{overload}, so this proves nothing: {tell(failures)}")
        failed = [each.model_copy(update={"required": required(each)}) for each in failed]
        if any(each.required for each in failed):
            return failed
    # Neither a known issue nor a change in an observed row hides what did not run.
    if own := [each for each in others if not isinstance(each, Unavailable)]:
        name = "" if isinstance(own[0], HarnessError) else f"{type(own[0]).__name__}: "
        return results("error", fit_to_keep(f"{name}{own[0]}"))
    if missing := [each for each in others if not isinstance(each, NotApplicable)]:
        return results("not-run", fit_to_keep(str(missing[0])))
    if others and not failed:
        return results("not-run", fit_to_keep(str(others[0])), required=False)
    return failed or results("passed")


def _parted(errors: Sequence[BaseException]) -> tuple[list[Failure], list[BaseException]]:
    """What HTCondor did wrong, and what else went wrong."""
    found = [f for error in errors if isinstance(error, Violation) for f in error.failures]
    failures = [
        Failure(**{key: fit_to_keep(text)[:_MAX_TEXT] for key, text in vars(each).items()})
        for each in dict.fromkeys(found)
    ]
    others = [error for error in errors if not isinstance(error, Violation)]
    missed = [error for error in others if isinstance(error, FaultMissed)]
    if any(isinstance(error, Unhealthy) for error in errors):
        # A daemon that has crashed sends nothing for a fault to hit.
        return failures, [error for error in others if error not in missed]
    # Without its lab or its fault, the test says nothing about HTCondor whatever it then found.
    void = [error for error in others if isinstance(error, LabBroken)] or missed
    return ([], [*void, *others]) if void else (failures, others)
