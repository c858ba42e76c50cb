"""A job that waits on its execute host for the time at which it is to start."""

import pytest

from crosswind.testing import (
    HELD,
    IDLE,
    Aborted,
    at_least,
    eventually,
    excludes,
    has,
    includes,
)

from .recovery import RECONNECTABLE

pytestmark = [pytest.mark.activate, RECONNECTABLE]


@pytest.mark.requirement("ACT-58")
def test_deferred_job_starts_at_its_time_or_within_its_window_or_is_held(lab):
    due = lab.submit.start_job(
        seconds=0, deferral_time="QDate + 15", deferral_prep_time=600, deferral_window=600
    )
    late = lab.submit.start_job(seconds=0, deferral_time="QDate - 60", deferral_window=600)
    # A job that is already too late is never matched, so this one is late only once it has a slot.
    overtaken = f"JobStatus == {IDLE} ? time() : QDate - 60"
    missed = lab.submit.start_job(seconds=0, deferral_time=overtaken, deferral_window=30)

    assert late.finish().starts == due.finish().starts == 1
    assert due.runs()[0].started - eventually(due.ad)["QDate"] == at_least(14)
    eventually(missed.ad, has(JobStatus=HELD, HoldReasonCode=20))
    assert missed.runs() == []


@pytest.mark.requirement("ACT-58")
def test_job_that_is_removed_while_it_waits_frees_its_slot(lab, execute):
    job = lab.submit.start_job(deferral_time="QDate + 3000", deferral_prep_time=3600)
    execute.wait_for_log("starter", "deferred for")

    lab.submit.tool("condor_rm", job.id)

    eventually(job.events, includes(Aborted), within=20)
    eventually(execute.daemons, excludes("starter"), within=20)
    assert job.runs() == []
