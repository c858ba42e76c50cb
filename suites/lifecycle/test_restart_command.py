import pytest

from crosswind.testing import (
    EMPTY,
    LINUX,
    Evicted,
    Executing,
    Program,
    Reconnected,
    Submitted,
    Terminated,
    always,
    any_has,
    at_least,
    at_most,
    count,
    eventually,
    includes,
)

from .notes import notes

pytestmark = [pytest.mark.lifecycle, pytest.mark.applies(platforms=LINUX)]

#: Any stop but a peaceful one ends a job within seconds.
impatient = pytest.mark.config(
    "execute", SHUTDOWN_GRACEFUL_TIMEOUT=2, SHUTDOWN_FAST_TIMEOUT=20, MachineMaxVacateTime=1
)


def starts_of(node, daemon):
    """A probe for the banner that the daemon logs each time that it starts."""

    def starts():
        return node.log(daemon, "STARTING UP")

    return starts


@pytest.mark.requirement("LIFE-20")
def test_restart_asks_jobs_to_leave_and_starts_every_daemon_afresh(lab, execute):
    job = lab.submit.start_job(program=Program("job-tidies-up"))
    eventually(lambda: notes(execute, "job-tidies-up"))
    execute.configure(DAEMON_LIST="MASTER STARTD SCHEDD")

    execute.tool("condor_restart")

    job.wait_until_running(starts=2)
    assert job.events() == [Submitted, Executing, Evicted, Executing]
    assert notes(execute, "job-tidies-up")[:3] == ["started", "asked", "tidied"]
    for daemon in ("master", "shared_port", "startd"):
        assert starts_of(execute, daemon)() == count(2)
    eventually(execute.daemons, includes("schedd"))


@pytest.mark.requirement("LIFE-21")
@pytest.mark.parametrize("daemon", ["master", "startd"])
@pytest.mark.config("execute", MachineMaxVacateTime=20)
def test_fast_restart_gives_a_job_no_time_to_leave(lab, execute, daemon):
    job = lab.submit.start_job(kill_sig="SIGCONT")
    job.wait_until_running()
    execute.expect_exit(execute.process("startd").pid)

    execute.tool("condor_restart", "-fast", "-daemon", daemon)

    job.wait_until_running(starts=2)
    assert starts_of(execute, "master")() == count(2 if daemon == "master" else 1)
    told = execute.log("startd", "^Got SIG(QUIT|TERM)")[0]
    assert job.runs()[0].last_beat - told.time == at_most(10), f"the job outlived: {told.text}"


@pytest.mark.requirement("LIFE-22")
@impatient
@pytest.mark.pool_time
def test_peaceful_restart_waits_for_the_job_and_needs_no_central_manager(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    eventually(lambda: execute.ads("master"))

    execute.tool("condor_restart", "-peaceful")

    eventually(execute.slots, any_has(Activity="Retiring"))
    with faults.block(execute, lab.manager, how="refuse", established=True):
        always(starts_of(execute, "master"), count(1), seconds=4)
        assert job.finish().starts == 1
        eventually(starts_of(execute, "startd"), count(2))

    assert starts_of(execute, "master")() == count(2)
    assert job.events() == [Submitted, Executing, Terminated]
    assert lab.submit.start_job().finish().starts == 1


@pytest.mark.requirement("LIFE-23")
def test_restart_of_one_daemon_leaves_the_others_and_a_running_job_alone(lab):
    job = lab.submit.start_job()
    job.wait_until_running()
    restarts = [
        (lab.manager, "negotiator", "-fast"),
        (lab.manager, "collector", "-graceful"),
        (lab.submit, "schedd", "-fast"),
    ]

    for node, daemon, manner in restarts:
        eventually(lambda daemon=daemon: lab.manager.status(f"-{daemon}"))
        node.expect_exit(pid := node.process(daemon).pid)
        node.tool("condor_restart", manner, "-daemon", daemon)
        eventually(starts_of(node, daemon), count(2))
        assert node.log("master", rf"\(pid {pid}\) exited with status 0")

    eventually(job.events, includes(Reconnected))
    assert job.finish().starts == 1
    assert [len(starts_of(node, "master")()) for node in lab.nodes] == [1, 1, 1]
    assert starts_of(lab.manager, "negotiator")() == count(2)


@pytest.mark.requirement("LIFE-24")
@pytest.mark.config("execute", MASTER_SHUTDOWN_NOTE=Program("shutdown-program"))
def test_master_that_is_turned_off_peacefully_runs_its_shutdown_program_last(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    eventually(lambda: execute.ads("master"))
    execute.tool("condor_set_shutdown", "-exec", "note")
    execute.expect_exit("master")

    execute.tool("condor_off", "-peaceful", "-master")

    eventually(lambda: execute.ads("master"), EMPTY)
    eventually(execute.slots, any_has(Activity="Retiring"))
    assert notes(execute, "shutdown-program") == EMPTY
    assert job.finish().starts == 1
    eventually(lambda: notes(execute, "shutdown-program"), ["root"])
    eventually(execute.daemons, EMPTY)


@pytest.mark.requirement("LIFE-37")
@impatient
def test_master_that_is_turned_off_peacefully_outwaits_the_graceful_time_out(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    execute.expect_exit("master")

    execute.tool("condor_off", "-peaceful", "-master")

    execute.wait_for_log("startd", "Performing peaceful shutdown")
    always(lambda: execute.log("master", "Timeout for graceful shutdown"), EMPTY, seconds=6)
    assert job.finish().starts == 1


@pytest.mark.requirement("LIFE-25")
@pytest.mark.config("execute", MaxJobRetirementTime=3600)
def test_restart_with_drain_comes_once_the_startd_is_empty(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    eventually(lambda: execute.ads("master"))
    execute.expect_exit(execute.process("startd").pid)

    execute.tool("condor_restart", "-drain", "-reason", "new kernel")

    eventually(execute.slots, any_has(Draining=True, DrainReason="new kernel"))
    assert starts_of(execute, "master")() == count(1)
    assert job.finish().starts == 1
    eventually(starts_of(execute, "master"), count(2))
    assert lab.submit.start_job().finish().starts == 1


@pytest.mark.requirement("LIFE-26")
@impatient
@pytest.mark.config(
    "execute",
    MASTER_WATCH_FILE="$(LOCAL_DIR)/release",
    MASTER_NEW_BINARY_RESTART="PEACEFUL",
    MASTER_CHECK_NEW_EXEC_INTERVAL=1,
    MASTER_NEW_BINARY_DELAY=3,
)
def test_master_that_sees_a_new_release_restarts_peacefully_after_its_delay(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    execute.host.write(f"{execute.host.home}/release", b"new")

    eventually(execute.slots, any_has(Activity="Retiring"))
    always(job.events, [Submitted, Executing], seconds=4)
    assert job.finish().starts == 1
    _, restart = eventually(starts_of(execute, "master"), count(2))
    assert restart.time - execute.log("master", "All daemons are gone")[0].time == at_least(2)
    eventually(starts_of(execute, "startd"), count(2))
