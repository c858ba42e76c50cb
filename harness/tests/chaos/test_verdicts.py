"""How trials decide a test, and how they are shown."""

from pathlib import Path

import pytest

from crosswind.model.errors import FaultMissed, HarnessError, Unhealthy, Violation
from crosswind.model.failures import Failure
from crosswind.model.results import BreachRecord, PointRecord, TrialRecord
from crosswind.report.trials import as_markdown
from crosswind.run.trials import Trials

from ..gate.records import result, run

KNOWN = BreachRecord(signature="an old one", text="again", count=5, reference="D1.md")
NEW = BreachRecord(signature="job lost", text="it left", count=1)
DEATH = Failure("crash", "it died", "submit", "schedd")
CRASH = BreachRecord(signature="unplanned exit: the schedd", text="it died", count=1, failure=DEATH)


def trial(*breaches, hits=1, **more):
    return TrialRecord(name="t", seconds=1, jobs=1, faults=1, hits=hits, breaches=breaches, **more)


def conclude(*records, failure=None):
    trials = Trials(None, None, Path(), print, keep_evidence=False)
    trials.records += records
    trials.conclude(failure)


def test_known_breach_does_not_hide_a_new_one():
    with pytest.raises(Violation, match=r"^job lost: it left") as raised:
        conclude(trial(KNOWN), trial(KNOWN, NEW), failure=HarnessError("interrupted"))
    assert KNOWN.signature not in str(raised.value)


@pytest.mark.parametrize(
    ("records", "error"),
    [
        ([trial(KNOWN)], Violation),
        ([trial(CRASH)], Unhealthy),
        ([trial(KNOWN), trial(unproven=["reset hit nothing"])], FaultMissed),
        ([], HarnessError),
    ],
)
def test_trials_decide_the_outcome(records, error):
    with pytest.raises(error) as raised:
        conclude(trial(), *records) if records else conclude()
    assert raised.type is error


def test_breach_reaches_the_result_with_its_fields():
    with pytest.raises(Unhealthy) as raised:
        conclude(trial(CRASH, NEW))
    fields = {(each.kind, each.host, each.daemon) for each in raised.value.failures}
    assert fields == {("crash", "submit", "schedd"), ("breach", "", "")}


def test_grid_has_a_cell_for_each_point_and_lists_new_breaches_first():
    def point(row, fault, recovery, *breaches):
        at = PointRecord(scenario="plain", row=row, step=f"S{row}", fault=fault, recovery=recovery)
        return trial(*breaches, hits=int(recovery is not None), point=at)

    resets = [point(1, "reset", 9, KNOWN), point(0, "reset", 4.2), point(2, "reset", None, KNOWN)]
    both_rows = [result("failed", name, trials=resets) for name in ("SWEEP-01", "INV-01")]
    stalls = result("failed", test="test_b", trials=[point(1, "stall", 30, KNOWN, NEW)])

    text = " ".join(as_markdown(run(*both_rows, stalls)).split())

    assert "3 of 4 points hit" in text
    assert "| S0 | 4 | . | | plain | S1 | known | FAILED | | plain | S2 | MISSED | . |" in text
    assert text.index("NEW: job lost, 1x") < text.index("known (D1.md): an old one, 15x in 3")
