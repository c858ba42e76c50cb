"""An administrator empties a host with condor_drain."""

import pytest

from crosswind.testing import (
    ABSENT,
    LINUX,
    PRESENT,
    Evicted,
    Executing,
    Submitted,
    Terminated,
    all_have,
    always,
    any_has,
    at_least,
    count,
    eventually,
    matching,
)

from .states import entered, states_since_busy

pytestmark = [
    pytest.mark.policy,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.config("execute", MAXJOBRETIREMENTTIME=3600),
]

DRAINED = count(1) & all_have(State="Drained", Activity="Idle", Cpus=4)


def drain(lab, *options):
    lab.manager.tool("condor_drain", *options, lab.execute.fqdn)


def refusal(lab, *options):
    done = lab.manager.try_tool("condor_drain", *options, lab.execute.fqdn)
    assert done.status != 0, f"the request was accepted: {done}"
    return done.stderr


@pytest.mark.requirement("POL-30")
def test_graceful_drain_lets_a_job_finish_and_starts_none_until_it_is_cancelled(lab, execute):
    running = lab.submit.start_job()
    running.wait_until_running()

    drain(lab, "-reason", "new disks")

    draining = all_have(Draining=True, DrainReason="new disks", Activity="Retiring")
    eventually(execute.slots, count(2) & draining & any_has(State="Drained"))
    waiting = lab.submit.start_job()
    lab.manager.wait_for_log("negotiator", f"Rejected {waiting.id} ")
    assert running.finish().starts == 1
    eventually(execute.slots, DRAINED & all_have(TotalMachineDrainingBadput=ABSENT))
    assert waiting.events() == [Submitted]

    drain(lab, "-cancel")

    assert waiting.finish().starts == 1
    eventually(execute.slots, all_have(Draining=ABSENT, LastDrainStopTime=PRESENT))


@pytest.mark.requirement("POL-31")
@pytest.mark.topology("one-slot")
def test_quick_drain_vacates_and_fast_drain_kills_whatever_the_retirement_time(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    eventually(execute.slots, all_have(TotalJobRunTime=at_least(2)))

    drain(lab, "-quick", "-resume-on-completion")

    job.wait_until_running(starts=2)
    emptied = ["Owner/Idle", "Unclaimed/Idle", "Drained/Retiring", "Drained/Idle"]
    resumed = ["Owner/Idle", "Unclaimed/Idle", "Claimed/Idle", "Claimed/Busy"]
    quick = ["Claimed/Retiring", "Preempting/Vacating", *emptied, *resumed]
    assert states_since_busy(execute) == quick

    drain(lab, "-fast")

    eventually(execute.slots, DRAINED & all_have(TotalMachineDrainingBadput=at_least(2 * 4)))
    assert states_since_busy(execute) == [*quick, "Preempting/Killing", *emptied]
    eventually(job.events, [Submitted, Executing, Evicted, Executing, Evicted])


@pytest.mark.requirement("POL-32")
def test_drain_whose_reply_is_lost_holds_until_its_own_id_cancels_it(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    assert refusal(lab, "-check", "Cpus > 1") == matching("check expression is false on slot1_1")
    assert states_since_busy(execute, "slot1_1") == []

    with faults.lose_reply(lab.manager, execute, at="DRAIN_JOBS"):
        refusal(lab, "-check", "Cpus > 0")

    slots = eventually(execute.slots, all_have(Draining=True, Activity="Retiring"))
    request = int(slots[0]["DrainingRequestId"])
    assert refusal(lab, "-fast") == matching("already in progress")
    assert refusal(lab, "-cancel", "-request-id", request + 1) == matching("No matching")

    drain(lab, "-cancel", "-request-id", request)

    eventually(execute.slots, any_has(Activity="Busy") & any_has(State="Unclaimed"))
    assert states_since_busy(execute, "slot1_1") == ["Claimed/Retiring", "Claimed/Busy"]
    job.finish()
    assert job.events() == [Submitted, Executing, Terminated]


@pytest.mark.requirement("POL-33")
def test_jobs_that_a_drains_start_admits_run_until_the_others_have_finished(lab, execute):
    original = lab.submit.start_job()
    original.wait_until_running()

    drain(lab, "-start", "TARGET.Filler =?= true")

    ordinary, filler = lab.submit.start_job(), lab.submit.start_job(**{"MY.Filler": True})
    filler.wait_until_running()
    eventually(execute.slots, count(1, AcceptedWhileDraining=True, JobId=filler.id))
    assert filler.events() == [Submitted, Executing]
    assert original.finish().starts == 1
    eventually(execute.slots, DRAINED)
    eventually(filler.events, [Submitted, Executing, Evicted])
    assert ordinary.events() == [Submitted]


@pytest.mark.requirement("POL-34")
@pytest.mark.topology("single", submit=None)
def test_completed_drain_restarts_or_ends_the_startd_as_asked(lab, execute):
    first = execute.process("startd").pid
    execute.expect_exit("startd")
    execute.configure(NUM_CPUS=2)
    drain(lab, "-restart-on-completion")
    eventually(execute.slots, all_have(Cpus=2, State="Unclaimed", Draining=ABSENT))
    assert execute.process("startd").pid != first

    drain(lab, "-exit-on-completion")
    execute.wait_for_log("master", "STARTD .* exited with status 99")
    always(lambda: execute.processes("startd"), [], seconds=4)
    eventually(execute.slots, [])


@pytest.mark.requirement("POL-35")
@pytest.mark.config("execute", MachineMaxVacateTime=3, KILLING_TIMEOUT=3)
def test_drain_completes_while_the_submit_host_is_cut_off(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    with faults.partition(lab.submit, execute):
        drain(lab, "-quick")
        eventually(execute.slots, DRAINED, within=90)
        assert job.runs()[0].last_beat < entered(execute, "Drained/Idle")

    drain(lab, "-cancel")
    assert lab.submit.start_job(seconds=0).finish().starts == 1


@pytest.mark.requirement("POL-36")
@pytest.mark.topology("single", submit=None)
def test_drain_that_reconfigures_on_completion_applies_the_new_configuration(lab, execute):
    execute.configure(START=False)

    drain(lab, "-reconfig-on-completion")

    resumed = all_have(State="Unclaimed", LastDrainStopTime=PRESENT)
    (slot,) = eventually(execute.direct_slots, resumed)
    assert slot["Start"] is False, "the startd resumed with its old START"


@pytest.mark.requirement("POL-37")
@pytest.mark.parametrize(
    "slots", ["partitionable", pytest.param("static", marks=pytest.mark.topology("one-slot"))]
)
def test_host_that_resumes_after_a_drain_grants_its_retirement_time_again(lab, execute, slots):
    before = lab.submit.start_job()
    before.wait_until_running()
    drain(lab, "-resume-on-completion")
    before.finish()
    after = lab.submit.start_job()
    after.wait_until_running()

    drain(lab)

    granted = {slot["MaxJobRetirementTime"] for slot in execute.direct_slots()}
    assert granted == {3600}, f"the slots now grant {granted} s of retirement; {after.events()}"
    assert after.finish().starts == 1
