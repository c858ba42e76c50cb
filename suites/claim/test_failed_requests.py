"""Claim requests that fail. The job stays idle, and runs later."""

import pytest

from crosswind.testing import (
    RUNNING,
    Submitted,
    all_have,
    any_has,
    at_most,
    between,
    count,
    eventually,
    has,
)

pytestmark = pytest.mark.claim


@pytest.mark.vm
@pytest.mark.requirement("CLAIM-07")
def test_job_is_matched_again_after_its_claim_request_is_reset(lab, faults, execute):
    with faults.reset(lab.submit, execute, at="REQUEST_CLAIM") as fault:
        job = lab.submit.start_job(on=execute)
        fault.wait_for_hits(2)
        assert job.events() == [Submitted]

    eventually(job.ad, has(JobStatus=RUNNING))
    assert job.finish().starts == 1
    eventually(execute.slots, all_have(State="Unclaimed"))


@pytest.mark.requirement("CLAIM-39")
@pytest.mark.parametrize(
    "others",
    [0, pytest.param(1, marks=pytest.mark.incident(finding="failed-claim-leaves-job-idle"))],
    ids=["alone", "beside-a-submission"],
)
def test_job_is_matched_again_after_a_claim_request_that_failed_slowly(
    lab, faults, execute, others
):
    with faults.stall(lab.submit, execute, at="REQUEST_CLAIM", times=1) as fault:
        job = lab.submit.start_job(on=execute)
        fault.wait_for_hits()
        for _ in range(others):
            unfit = lab.submit.start_job(requirements="false")
            lab.manager.wait_for_log("negotiator", f"Rejected {unfit.id} ")

    lab.submit.wait_for_log("schedd", r"Match record .* deleted")
    eventually(job.runs, what="runs of the job whose claim failed")
    assert job.finish().starts == 1


@pytest.mark.requirement("CLAIM-24")
# No attempt to connect is given less than 10 s.
@pytest.mark.config(STARTD_CONTACT_TIMEOUT=14)
@pytest.mark.parametrize("how", ["refuse", "drop"])
def test_match_is_dropped_when_the_startd_cannot_be_reached(lab, faults, execute, how):
    with faults.block(lab.submit, execute, how=how):
        job = lab.submit.start_job()
        dropped = lab.submit.wait_for_log("schedd", r"Match record .* deleted")
        matched = lab.manager.log("negotiator", "Successfully matched")[0]
        assert dropped.time - matched.time == (between(12.5, 25) if how == "drop" else at_most(8))
        assert job.events() == [Submitted]

    assert job.finish().starts == 1


@pytest.mark.requirement("CLAIM-05")
@pytest.mark.topology("one-slot")
def test_startd_refuses_a_job_that_fitted_only_its_stale_ad(lab, faults, execute):
    with faults.partition(execute, lab.manager):
        execute.reconfig(START="TARGET.RequestMemory >= 256", STARTD_ATTRS="Picky", Picky=True)
        eventually(execute.direct_slots, all_have(Picky=True))
        small = lab.submit.start_job(request_memory=128)
        eventually(lambda: lab.submit.log("schedd", r"NOT accepted|Match record .* deleted"))
        claims = [move for move in execute.transitions() if move.new == "Claimed/Idle"]
        assert claims == [], "the startd accepted a job that START refuses"
        assert lab.submit.log("schedd", "NOT accepted")

    assert lab.submit.start_job(request_memory=256).finish().starts == 1
    assert small.events() == [Submitted]


@pytest.mark.requirement("CLAIM-06")
def test_claim_id_of_an_earlier_startd_is_refused(lab, faults, execute):
    with faults.partition(execute, lab.manager):
        faults.kill(execute, "startd")
        eventually(execute.direct_slots)
        job = lab.submit.start_job()
        eventually(lambda: lab.connections(lab.submit, execute, at="REQUEST_CLAIM"))
        lab.submit.wait_for_log("schedd", r"Match record .* deleted")
        assert execute.direct_slots() == all_have(State="Unclaimed")
        assert job.events() == [Submitted]

    assert job.finish().starts == 1


@pytest.mark.requirement("CLAIM-06")
@pytest.mark.topology("one-slot")
@pytest.mark.config("execute", SLOT_TYPE_1="50%", NUM_SLOTS_TYPE_1=2)
def test_startd_that_is_shutting_down_refuses_a_claim(lab, faults, execute):
    first = lab.submit.start_job()
    first.wait_until_running()
    eventually(execute.slots, count(1, State="Claimed") & count(1, State="Unclaimed"))
    faults.partition(execute, lab.manager)

    execute.tool("condor_off", "-peaceful", "-daemon", "startd")
    eventually(execute.direct_slots, any_has(Activity="Retiring"))
    second = lab.submit.start_job()

    lab.submit.wait_for_log("schedd", "NOT accepted")
    assert second.events() == [Submitted]
    assert first.finish().starts == 1


@pytest.mark.requirement("CLAIM-08")
@pytest.mark.topology("one-slot")
@pytest.mark.config(NEGOTIATOR_CONSIDER_EARLY_PREEMPTION=True)
# The schedd looks for overdue requests once an interval.
@pytest.mark.config("submit", REQUEST_CLAIM_TIMEOUT=10, SCHEDD_INTERVAL=2)
@pytest.mark.config("execute", RANK="TARGET.RequestMemory", MAXJOBRETIREMENTTIME=3600)
def test_request_that_waits_behind_a_retiring_job_is_abandoned(lab, execute):
    retiring = lab.submit.start_job(request_memory=128)
    retiring.wait_until_running()
    eventually(execute.slots, all_have(Activity="Busy"))

    preferred = lab.submit.start_job(request_memory=256)

    abandoned = lab.submit.wait_for_log("schedd", "Timed out requesting claim")
    request = lab.connections(lab.submit, execute, at="REQUEST_CLAIM")[1]
    assert abandoned.time - request.opened == between(9, 19)
    assert "Claimed/Retiring" in [move.new for move in execute.transitions()]
    assert preferred.events() == [Submitted]
    assert [job.finish().starts for job in (retiring, preferred)] == [1, 1]
