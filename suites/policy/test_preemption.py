"""One job takes a slot from another."""

import pytest

from crosswind.testing import (
    ABSENT,
    LINUX,
    Evicted,
    Executing,
    Submitted,
    Terminated,
    all_have,
    any_has,
    count,
    eventually,
    matching,
)

from .states import states_since_busy

pytestmark = [pytest.mark.policy, pytest.mark.applies(platforms=LINUX)]

one_slot = pytest.mark.topology("one-slot")
two_schedds = pytest.mark.topology("one-slot", rival={"pool": "home", "roles": ["submit"]})
ranks_by_worth = pytest.mark.config("execute", RANK="TARGET.Worth ?: 0")
waits_for_retirement = pytest.mark.config(
    NEGOTIATOR_CONSIDER_EARLY_PREEMPTION=True, MAXJOBRETIREMENTTIME=3600
)

HANDOVER = ["Preempting/Vacating", "Claimed/Idle", "Claimed/Busy"]
RAN_AGAIN = [Submitted, Executing, Evicted, Executing, Terminated]


def worth(amount):
    return {"MY.Worth": amount}


@pytest.mark.requirement("POL-01")
@one_slot
@ranks_by_worth
def test_job_of_higher_rank_takes_the_slot_and_one_of_equal_rank_waits(lab, execute):
    victim = lab.submit.start_job(**worth(1))
    victim.wait_until_running()
    equal = lab.submit.start_job(user="bob", **worth(1))
    lab.manager.wait_for_log("negotiator", "Rejected .* bob@")

    preferred = lab.submit.start_job(user="bob", **worth(2))

    assert preferred.wait_until_running().started > victim.runs()[0].last_beat
    assert states_since_busy(execute) == HANDOVER
    assert equal.events() == [Submitted]
    taken = all_have(RemoteUser=matching("^bob@"), CurrentRank=2, JobRankPreemptions=1)
    eventually(execute.slots, taken & all_have(JobUserPrioPreemptions=0, JobPreemptions=1))
    equal.let_finish()
    assert [job.finish().starts for job in (preferred, victim)] == [1, 2]
    assert victim.events() == RAN_AGAIN


@pytest.mark.requirement("POL-02")
@one_slot
def test_better_user_takes_the_slot_only_if_preemption_requirements_allow(lab, execute):
    victim = lab.submit.start_job()
    victim.wait_until_running()
    lab.manager.tool("condor_userprio", "-setfactor", victim.ad()["User"], 1_000_000)
    better = lab.submit.start_job(user="bob")
    lab.manager.wait_for_log("negotiator", "Rejected .* bob@")
    assert states_since_busy(execute) == []

    lab.manager.reconfig(PREEMPTION_REQUIREMENTS="RemoteUserPrio > 2 * SubmitterUserPrio")

    better.wait_until_running()
    assert states_since_busy(execute) == HANDOVER
    taken = all_have(RemoteUser=matching("^bob@"), JobUserPrioPreemptions=1, JobRankPreemptions=0)
    eventually(execute.slots, taken)
    assert [job.finish().starts for job in (better, victim)] == [1, 2]
    assert victim.events() == RAN_AGAIN


@pytest.mark.requirement("POL-03")
@two_schedds
@ranks_by_worth
def test_slot_changes_hands_while_the_schedd_that_loses_it_is_cut_off(lab, faults, execute):
    # A shadow with the defect of DEF-2997 may wait out the lease before it gives the job up.
    victim = lab["submit"].start_job(job_lease_duration=30)
    victim.wait_until_running()

    with faults.block(execute, lab["submit"], how="refuse", established=True):
        preferred = lab["rival"].start_job(**worth(1))
        started = preferred.wait_until_running().started
        assert states_since_busy(execute)[-2:] == ["Claimed/Idle", "Claimed/Busy"]

    assert [job.finish(within=90).starts for job in (preferred, victim)] == [1, 2]
    assert victim.runs()[0].last_beat < started


@pytest.mark.requirement("POL-04")
@two_schedds
@ranks_by_worth
@waits_for_retirement
def test_waiting_claim_gives_way_to_a_better_one_which_gets_the_slot_next(lab, execute):
    retiring = lab["submit"].start_job()
    retiring.wait_until_running()
    good = lab["rival"].start_job(**worth(1))
    eventually(execute.slots, all_have(Activity="Retiring", PreemptingRank=1))

    best = lab["submit"].start_job(user="bob", **worth(2))

    waiting = all_have(PreemptingRank=2, PreemptingUser=matching("^bob@"), CurrentRank=0)
    eventually(execute.slots, waiting)
    lab["rival"].wait_for_log("schedd", "NOT accepted")
    assert retiring.finish().starts == 1
    best.wait_until_running()
    assert states_since_busy(execute) == ["Claimed/Retiring", *HANDOVER]
    assert good.events() == [Submitted]
    assert [job.finish().starts for job in (best, good)] == [1, 1]


@pytest.mark.requirement("POL-05")
@two_schedds
@ranks_by_worth
@waits_for_retirement
@pytest.mark.parametrize("loss", ["job-removed", "schedd-killed"])
def test_job_comes_out_of_retirement_when_the_waiting_claim_goes(lab, faults, execute, loss):
    retiring = lab["submit"].start_job()
    retiring.wait_until_running()
    preferred = lab["rival"].start_job(**worth(1))
    eventually(execute.slots, all_have(Activity="Retiring", PreemptingRank=1))

    if loss == "job-removed":
        lab["rival"].tool("condor_rm", preferred.id)
    else:
        lab["rival"].configure(MAX_JOBS_RUNNING=0)
        faults.kill(lab["rival"], "schedd")

    eventually(execute.slots, all_have(Activity="Busy", PreemptingUser=ABSENT))
    assert states_since_busy(execute) == ["Claimed/Retiring", "Claimed/Busy"]
    retiring.finish()
    assert retiring.events() == [Submitted, Executing, Terminated]


@pytest.mark.requirement("POL-06")
@ranks_by_worth
@pytest.mark.config(ALLOW_PSLOT_PREEMPTION=True)
def test_large_job_takes_as_many_dynamic_slots_as_it_needs(lab, execute):
    small = lab.submit.start_jobs(4)
    eventually(execute.slots, count(4, Activity="Busy") & any_has(NumDynamicSlots=4))

    large = lab.submit.start_job(user="bob", request_cpus=3, **worth(1))

    large.wait_until_running()
    merged = any_has(Cpus=3, Activity="Busy", RemoteUser=matching("^bob@"))
    eventually(execute.slots, merged & any_has(NumDynamicSlots=2, Cpus=0))
    assert large.finish().starts == 1
    assert sorted(job.finish().starts for job in small) == [1, 2, 2, 2]
