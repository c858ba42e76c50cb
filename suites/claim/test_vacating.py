"""An administrator takes a slot back."""

import pytest

from crosswind.testing import (
    IDLE,
    LINUX,
    SUSPENDED,
    Evicted,
    Executing,
    Submitted,
    Terminated,
    between,
    eventually,
    has,
    includes,
)

pytestmark = [pytest.mark.claim, pytest.mark.topology("one-slot")]


@pytest.mark.requirement("CLAIM-21")
@pytest.mark.parametrize(("manner", "activity"), [("-graceful", "Vacating"), ("-fast", "Killing")])
def test_vacated_job_is_queued_again_and_its_schedd_is_told(lab, execute, manner, activity):
    job = lab.submit.start_job()
    job.wait_until_running()

    execute.tool("condor_vacate", manner)

    second = job.wait_until_running(starts=2)
    preempting = [move.new for move in execute.transitions() if "Preempting" in move.new]
    assert preempting == [f"Preempting/{activity}"]
    eventually(lambda: lab.connections(execute, lab.submit, at="RELEASE_CLAIM"))
    assert job.finish().starts == 2
    assert job.runs()[0].last_beat < second.started
    assert job.events() == [Submitted, Executing, Evicted, Executing, Terminated]


@pytest.mark.requirement("CLAIM-21")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config("execute", MachineMaxVacateTime=8)
def test_job_that_ignores_a_vacate_is_killed_when_its_time_is_up(lab, execute):
    job = lab.submit.start_job(kill_sig="SIGCONT")
    job.wait_until_running()

    execute.tool("condor_vacate")

    job.wait_until_running(starts=2)
    (vacating,) = (move for move in execute.transitions() if move.new == "Preempting/Vacating")
    assert job.runs()[0].last_beat - vacating.time == between(6.5, 14)
    assert job.finish().starts == 2


@pytest.mark.requirement("DEF-3580")
@pytest.mark.incident(ticket=3580)
def test_slot_can_be_vacated_by_its_name(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    (slot,) = execute.slots()

    done = lab.manager.try_tool("condor_vacate", "-name", slot["Name"])

    assert done.status == 0, f"the slot was not found: {done}"
    eventually(job.events, includes(Evicted))


@pytest.mark.requirement("DEF-3174")
@pytest.mark.incident(ticket=3174)
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.pool_time
def test_job_that_is_vacated_while_suspended_is_idle_and_runs_again(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    execute.reconfig(WANT_SUSPEND=True, SUSPEND=True, CONTINUE=False, START=False)
    eventually(job.ad, has(JobStatus=SUSPENDED))

    # The signal has the starter evict its job. condor_vacate would have it resume the job first.
    faults.kill(execute, "starter", signal="TERM")

    eventually(job.events, includes(Evicted))
    eventually(job.ad, has(JobStatus=IDLE), within=30, what="ad of the evicted job")
    execute.reconfig(SUSPEND=False, START=True)
    job.wait_until_running(starts=2)
    assert job.finish().starts == 2
