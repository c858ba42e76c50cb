"""One claim, several jobs."""

import pytest

from crosswind.testing import (
    COMPLETED,
    LINUX,
    EventKind,
    Reconnected,
    count,
    eventually,
    has,
    includes,
)

pytestmark = [pytest.mark.claim, pytest.mark.topology("one-slot")]


def claim_of(job):
    ad = eventually(job.ad, has(JobStatus=COMPLETED))
    return ad.get("PublicClaimId") or ad["LastPublicClaimId"]


@pytest.mark.requirement("CLAIM-17")
def test_further_jobs_of_a_user_run_under_the_same_claim(lab, execute):
    jobs = lab.submit.start_jobs(3, seconds=0)

    assert [job.finish().starts for job in jobs] == [1, 1, 1]
    assert lab.connections(lab.submit, execute, at="REQUEST_CLAIM") == count(1)
    # The wire can show more: a request that meets the last starter is deferred and sent again.
    assert [move for move in execute.transitions() if move.new == "Claimed/Busy"] == count(3)
    assert len(set(map(claim_of, jobs))) == 1


@pytest.mark.requirement("CLAIM-18")
@pytest.mark.parametrize(
    "claims",
    [
        pytest.param(3, marks=pytest.mark.config(CLAIM_WORKLIFE=0), id="0"),
        pytest.param(1, marks=pytest.mark.config(CLAIM_WORKLIFE=-1), id="-1"),
    ],
)
def test_work_life_of_0_allows_one_job_a_claim_and_of_minus_1_any_number(lab, claims):
    jobs = lab.submit.start_jobs(3, seconds=1)

    assert [job.finish().starts for job in jobs] == [1, 1, 1]
    assert len(set(map(claim_of, jobs))) == claims


@pytest.mark.requirement("CLAIM-18")
@pytest.mark.config(CLAIM_WORKLIFE=26)
@pytest.mark.pool_time
def test_claim_past_its_work_life_finishes_its_job_and_takes_no_more(lab):
    # The first job ends after half of the work life, and the second well before twice that life.
    early, straddling = lab.submit.start_jobs(2, seconds=14)
    late = lab.submit.start_job(seconds=0)

    for job in (early, straddling, late):
        job.wait_until_ended()
        assert job.finish().starts == 1
    assert claim_of(early) == claim_of(straddling) != claim_of(late)


@pytest.mark.requirement("CLAIM-40")
@pytest.mark.incident(finding="crash-forgets-reused-shadow")
@pytest.mark.applies(platforms=LINUX)
# Under the default of 5 s, a busy machine would leave the outcome to chance.
@pytest.mark.config(SCHEDD_JOB_QUEUE_LOG_FLUSH_DELAY=60)
@pytest.mark.parametrize("before", [0, 1], ids=["new-shadow", "reused-shadow"])
def test_job_that_is_starting_as_the_schedd_crashes_runs_once(lab, faults, before):
    *earlier, job = lab.submit.start_jobs(before + 1, job_lease_duration=60)
    for each in earlier:
        each.finish()
    eventually(lambda: job.event_log(EventKind.FileTransfer), count(2))

    faults.kill(lab.submit, "schedd")

    eventually(job.runs)
    assert lab.submit.log("schedd", "^Shadow .* switching to job") == count(before)
    eventually(job.events, includes(Reconnected), within=30, what="events after the crash")
    assert job.finish().starts == 1
