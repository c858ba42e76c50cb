import pytest

from crosswind.testing import (
    EMPTY,
    LINUX,
    NOT_EMPTY,
    Evicted,
    Executing,
    Program,
    Submitted,
    Terminated,
    always,
    any_has,
    at_most,
    between,
    eventually,
    excludes,
    includes,
)

from .notes import notes

pytestmark = pytest.mark.lifecycle

#: Submit commands for a job that takes no notice of being asked to leave.
DEAF = {"kill_sig": "SIGCONT"}


def seconds_survived(execute, job):
    """From the master's first signal to the startd until the job's last heartbeat."""
    eventually(execute.daemons, excludes("startd", "starter"))
    eventually(job.events, includes(Evicted))
    asked = execute.log("master", "Sent SIG.* to STARTD")[0].time
    return job.runs()[0].last_beat - asked


@pytest.mark.requirement("LIFE-06")
@pytest.mark.applies(platforms=LINUX)
def test_graceful_stop_lets_a_job_handle_sigterm(lab, execute):
    lab.submit.start_job(program=Program("job-tidies-up"))
    eventually(lambda: notes(execute, "job-tidies-up"))

    execute.tool("condor_off", "-graceful")

    eventually(execute.daemons, excludes("startd", "starter"))
    assert notes(execute, "job-tidies-up") == ["started", "asked", "tidied"]


@pytest.mark.requirement("LIFE-06")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config("execute", MachineMaxVacateTime=8)
def test_graceful_stop_asks_jobs_to_leave_and_gives_them_their_time(lab, execute):
    willing, deaf = lab.submit.start_job(), lab.submit.start_job(**DEAF)
    willing.wait_until_running()
    deaf.wait_until_running()

    execute.tool("condor_off", "-graceful")

    assert seconds_survived(execute, deaf) == between(6.5, 14)
    assert seconds_survived(execute, willing) < seconds_survived(execute, deaf) - 2


@pytest.mark.requirement("LIFE-06")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config("execute", SHUTDOWN_GRACEFUL_TIMEOUT=8)
def test_graceful_stop_turns_fast_when_its_time_is_up(lab, execute):
    job = lab.submit.start_job(**DEAF)
    job.wait_until_running()

    execute.tool("condor_off", "-graceful")

    assert seconds_survived(execute, job) == between(6.5, 14)


@pytest.mark.requirement("LIFE-07")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config("execute", MaxJobRetirementTime=600)
def test_fast_stop_evicts_without_retirement_or_grace(lab, execute):
    job = lab.submit.start_job(**DEAF)
    job.wait_until_running()

    execute.tool("condor_off", "-fast")

    assert seconds_survived(execute, job) == at_most(5)
    execute.tool("condor_on")
    assert job.finish().starts == 2


@pytest.mark.requirement("LIFE-07")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config("execute", SHUTDOWN_FAST_TIMEOUT=8)
@pytest.mark.unstarted("submit")
def test_daemon_that_outlasts_a_fast_stop_is_killed(faults, execute):
    faults.freeze(execute, "startd")

    execute.tool("condor_off", "-fast")

    killed = execute.wait_for_log("master", "STARTD .* died due to signal 9")
    assert killed.time - execute.log("master", "Sent SIGQUIT to STARTD")[0].time == between(7, 14)
    assert execute.daemons() == includes("master") & excludes("startd")


@pytest.mark.requirement("LIFE-08")
@pytest.mark.config(
    "execute", SHUTDOWN_GRACEFUL_TIMEOUT=2, SHUTDOWN_FAST_TIMEOUT=2, MachineMaxVacateTime=1
)
def test_peaceful_stop_outwaits_every_time_out_and_takes_no_new_job(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    execute.tool("condor_off", "-peaceful")

    eventually(execute.slots, any_has(Activity="Retiring"))
    latecomer = lab.submit.start_job()
    always(job.events, [Submitted, Executing], seconds=7)
    assert job.finish().starts == 1
    eventually(execute.daemons, excludes("startd"))
    assert job.events() == [Submitted, Executing, Terminated]
    assert latecomer.runs() == EMPTY
    execute.tool("condor_on")
    assert latecomer.finish().starts == 1


@pytest.mark.requirement("LIFE-09")
@pytest.mark.unstarted("submit")
def test_condor_off_leaves_a_master_that_condor_on_can_reach(execute):
    master = execute.process("master").pid

    execute.tool("condor_off")

    eventually(execute.daemons, excludes("startd"))
    eventually(execute.slots, EMPTY)
    # Long enough for a restart, had the master taken the exit for a failure.
    always(execute.daemons, includes("master", "shared_port") & excludes("startd"), seconds=3)

    execute.tool("condor_on")

    eventually(execute.slots, NOT_EMPTY)
    assert execute.process("master").pid == master


@pytest.mark.requirement("DEF-2709")
@pytest.mark.incident(ticket=2709)
@pytest.mark.parametrize("role", ["submit", "execute"])
def test_fast_stop_does_not_wait_for_a_collector_that_has_gone_silent(lab, faults, role):
    node = lab[role]
    lab.submit.start_job(requirements=False)
    eventually(lambda: lab.manager.status("-submitters"))
    silence = faults.block(node, lab.manager)
    faults.reset_open(node, lab.manager)
    silence.wait_for_hits()

    # One attempt to connect would take 20 s.
    node.stop(within=15)


@pytest.mark.requirement("DEF-2815")
@pytest.mark.incident(ticket=2815)
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config(
    "submit",
    SCHEDD_CRON_JOBLIST="slow",
    SCHEDD_CRON_SLOW_EXECUTABLE=Program("hook-hangs"),
    SCHEDD_CRON_SLOW_PERIOD=300,
)
def test_schedd_stops_fast_in_good_order_while_a_cron_job_runs(lab):
    def other_children_of_the_schedd():
        children = [each for each in lab.submit.host.processes() if each.parent == schedd]
        return [each for each in children if not each.name.startswith("condor_")]

    schedd = lab.submit.process("schedd").pid
    eventually(other_children_of_the_schedd)

    lab.submit.tool("condor_off", "-fast", "-daemon", "schedd")

    eventually(lab.submit.daemons, includes("master") & excludes("schedd"))
    lab.submit.wait_for_log("master", rf"The SCHEDD \(pid {schedd}\)")
    assert lab.submit.problems() == []
