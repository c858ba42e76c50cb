"""The startd's own policy ends a claim: PREEMPT, retirement, KILL and WANT_HOLD."""

import pytest

from crosswind.testing import (
    HELD,
    LINUX,
    Evicted,
    Executing,
    Held,
    Submitted,
    Terminated,
    all_have,
    between,
    count,
    eventually,
    has,
    matching,
)

from .states import entered, states_since_busy

pytestmark = [pytest.mark.policy, pytest.mark.applies(platforms=LINUX)]

#: The job carries on when it is asked to leave.
STUBBORN = {"kill_sig": "SIGCONT"}


@pytest.mark.requirement("POL-10")
@pytest.mark.config(
    "execute",
    SLOT_TYPE_1="cpus=1",
    SLOT_TYPE_1_PARTITIONABLE=False,
    NUM_SLOTS_TYPE_1=3,
    PREEMPT="TARGET.NumJobMatches == 1",
    MAXJOBRETIREMENTTIME="SlotID == 1 ? 24 : 3600",
    MachineMaxVacateTime=12,
)
@pytest.mark.pool_time
def test_preempted_job_runs_for_its_retirement_time_or_the_less_that_it_asks(lab, execute):
    by_slot = lab.submit.start_job(requirements="SlotID == 1", **STUBBORN)
    by_job = lab.submit.start_job(
        requirements="SlotID == 2", max_job_retirement_time=24, **STUBBORN
    )
    spared = lab.submit.start_job(requirements="SlotID == 3")

    for slot, job in {"slot1": by_slot, "slot2": by_job}.items():
        job.wait_until_running(starts=2)
        course = ["Claimed/Retiring", "Preempting/Vacating", "Owner/Idle"]
        assert states_since_busy(execute, slot)[:3] == course
        began = entered(execute, "Claimed/Busy", slot)
        assert entered(execute, "Preempting/Vacating", slot) - began == between(11, 21)
        assert entered(execute, "Owner/Idle", slot) - began == between(23, 40)
    assert states_since_busy(execute, "slot3") == ["Claimed/Retiring"]
    assert [job.finish().starts for job in (by_slot, by_job, spared)] == [2, 2, 1]
    assert spared.events() == [Submitted, Executing, Terminated]


@pytest.mark.requirement("POL-11")
@pytest.mark.topology("one-slot")
def test_kill_cuts_a_vacate_short_and_without_want_vacate_there_is_none(lab, execute):
    job = lab.submit.start_job(**STUBBORN)
    job.wait_until_running()
    execute.reconfig(PREEMPT="TARGET.NumJobMatches == 1")
    eventually(execute.slots, all_have(Activity="Vacating"))

    execute.reconfig(KILL=True)

    job.wait_until_running(starts=2)
    assert job.runs()[0].last_beat > entered(execute, "Preempting/Vacating")

    execute.reconfig(KILL=False, WANT_VACATE=False, PREEMPT="TARGET.NumJobMatches == 2")

    job.wait_until_running(starts=3)
    endings = [state for state in states_since_busy(execute) if "Preempting" in state]
    assert endings == ["Preempting/Vacating", "Preempting/Killing", "Preempting/Killing"]
    assert job.finish().starts == 3


@pytest.mark.requirement("POL-12")
@pytest.mark.topology("one-slot")
@pytest.mark.config(
    "execute",
    WANT_HOLD=True,
    WANT_HOLD_REASON='strcat("Too greedy on ", Machine)',
    WANT_HOLD_SUBCODE=42,
    MachineMaxVacateTime=3,
)
def test_want_hold_holds_a_job_that_preempt_evicts_and_no_other(lab, execute):
    job = lab.submit.start_job(**STUBBORN)
    job.wait_until_running()
    execute.tool("condor_vacate", "-fast")
    job.wait_until_running(starts=2)

    execute.reconfig(PREEMPT=True)

    held = eventually(job.ad, has(JobStatus=HELD))
    reason = matching(f"Too greedy on {execute.fqdn}")
    assert held == has(HoldReason=reason, HoldReasonCode=21, HoldReasonSubCode=42)
    eventually(execute.slots, all_have(State="Unclaimed"))
    assert job.event_log(Held) == count(1)
    assert job.events()[:4] == [Submitted, Executing, Evicted, Executing]
