"""A job is stopped where it is, and goes on later."""

import pytest

from crosswind.testing import (
    IDLE,
    LINUX,
    RUNNING,
    SUSPENDED,
    Disconnected,
    Evicted,
    Executing,
    Program,
    Reconnected,
    Submitted,
    Suspended,
    Terminated,
    Unsuspended,
    all_have,
    always,
    at_least,
    eventually,
    has,
    includes,
    other_than,
)

from ..activate.recovery import RECONNECTABLE
from ..lifecycle.notes import notes
from .states import states_since_busy

pytestmark = [
    pytest.mark.policy,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("one-slot"),
]

#: As a desktop's policy does, with `Typing` in place of the keyboard.
yields_to_typing = pytest.mark.config(
    "execute",
    Typing=False,
    STARTD_ATTRS="Typing",
    WANT_SUSPEND=True,
    SUSPEND="Typing",
    CONTINUE="!Typing",
)

PAUSED_ONCE = [Submitted, Executing, Suspended, Unsuspended, Terminated]
#: A job can be going again before its startd has logged the change.
RESUMED = ["Claimed/Suspended", "Claimed/Busy"]


def heartbeat(job):
    return lambda: job.runs()[-1].last_beat


def stands_still(job):
    """The job's last heartbeat, which has not changed for 3 s."""
    beat = heartbeat(job)()
    always(heartbeat(job), beat, seconds=3, what="the heartbeat of a suspended job")
    return beat


@pytest.mark.requirement("POL-20")
@yields_to_typing
def test_job_stands_still_from_suspend_until_continue(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    execute.reconfig(Typing=True)

    eventually(job.ad, has(JobStatus=SUSPENDED, TotalSuspensions=1))
    beat = stands_still(job)
    eventually(execute.slots, all_have(Activity="Suspended", TotalJobSuspendTime=at_least(3)))

    execute.reconfig(Typing=False)

    eventually(heartbeat(job), other_than(beat))
    eventually(job.ad, has(JobStatus=RUNNING, CumulativeSuspensionTime=at_least(3)))
    eventually(lambda: states_since_busy(execute), RESUMED, within=10)
    assert job.finish().starts == 1
    assert job.events() == PAUSED_ONCE


@pytest.mark.requirement("POL-21")
@yields_to_typing
def test_suspended_job_is_woken_to_be_vacated(lab, execute):
    job = lab.submit.start_job(program=Program("job-tidies-up"))
    eventually(lambda: notes(execute, "job-tidies-up"), ["started"])
    execute.reconfig(Typing=True)
    eventually(job.events, includes(Suspended))

    execute.reconfig(PREEMPT='Activity == "Suspended"', START=False)

    eventually(job.ad, has(JobStatus=IDLE))
    assert notes(execute, "job-tidies-up") == ["started", "asked", "tidied"]
    assert job.events()[-1] == Evicted
    course = ["Claimed/Suspended", "Claimed/Retiring", "Preempting/Vacating", "Owner/Idle"]
    eventually(lambda: states_since_busy(execute)[:4], course)


@pytest.mark.requirement("POL-22")
def test_job_that_its_user_suspends_waits_for_that_user_and_not_for_continue(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    assert execute.knob("CONTINUE").lower() == "true"

    lab.submit.tool("condor_suspend", job.id, user="alice")

    eventually(job.events, includes(Suspended))
    beat = stands_still(job)
    eventually(execute.slots, all_have(Activity="Suspended"))
    assert job.ad() == has(JobStatus=SUSPENDED)

    lab.submit.tool("condor_continue", job.id, user="alice")

    eventually(heartbeat(job), other_than(beat))
    eventually(lambda: states_since_busy(execute), RESUMED, within=10)
    assert job.finish().starts == 1
    assert job.events() == PAUSED_ONCE


@pytest.mark.requirement("POL-23")
@RECONNECTABLE
@yields_to_typing
def test_suspended_job_outlives_a_lost_connection(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    execute.reconfig(Typing=True)
    eventually(job.events, includes(Suspended))

    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")

    eventually(job.events, [Submitted, Executing, Suspended, Disconnected, Reconnected])
    beat = stands_still(job)
    execute.reconfig(Typing=False)
    eventually(heartbeat(job), other_than(beat))
    eventually(lambda: states_since_busy(execute), RESUMED, within=10)
    eventually(job.ad, has(JobStatus=RUNNING), within=15, what="the ad of a job that continued")
    eventually(job.events, includes(Unsuspended))


@pytest.mark.requirement("POL-44")
@pytest.mark.incident(finding="unsignalled-starter-killed")
@pytest.mark.config("execute", MASTER_BACKOFF_CONSTANT=9, MASTER_BACKOFF_CEILING=10)
@pytest.mark.parametrize("meanwhile", ["continued", "left-alone"])
def test_suspended_job_outlives_the_shared_port_daemon(lab, faults, execute, meanwhile):
    job = lab.submit.start_job()
    job.wait_until_running()
    owner = faults.owner_returns(execute)
    eventually(job.events, includes(Suspended))

    faults.kill(execute, "shared_port")
    if meanwhile == "continued":
        owner.heal()

    eventually(execute.direct_slots)
    owner.heal()
    (after, *_) = eventually(lambda: job.event_log(Unsuspended, Disconnected))
    assert after.kind == Unsuspended, "the starter is gone"
    assert job.finish().starts == 1


@pytest.mark.requirement("POL-24")
@pytest.mark.config("execute", Typing=True, STARTD_ATTRS="Typing")
@pytest.mark.config("execute", START="!Typing", IS_OWNER="START =?= False")
def test_slot_is_its_owners_while_is_owner_holds_but_keeps_a_running_job(lab, execute):
    first, second = lab.submit.start_jobs(2)
    lab.manager.wait_for_log("negotiator", "Rejected .* alice@")
    assert execute.transitions() == []
    assert execute.slots() == all_have(State="Owner")

    execute.reconfig(Typing=False)
    first.wait_until_running()
    execute.reconfig(Typing=True)
    eventually(execute.slots, all_have(Typing=True, Activity="Busy"))

    assert first.finish().starts == 1
    eventually(execute.slots, all_have(State="Owner"))
    assert states_since_busy(execute)[-2:] == ["Preempting/Vacating", "Owner/Idle"]
    assert second.runs() == []
