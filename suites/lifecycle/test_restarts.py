import pytest

from crosswind.testing import (
    DEFAULT,
    EMPTY,
    LINUX,
    NOT_EMPTY,
    all_have,
    always,
    at_least,
    at_most,
    between,
    count,
    eventually,
    excludes,
    includes,
    other_than,
)

pytestmark = pytest.mark.lifecycle


@pytest.mark.requirement("LIFE-01")
@pytest.mark.config(
    "execute", MASTER_BACKOFF_CONSTANT=1, MASTER_BACKOFF_FACTOR=3, MASTER_BACKOFF_CEILING=5
)
@pytest.mark.unstarted("submit")
def test_wait_before_a_restart_grows_up_to_the_ceiling(faults, execute):
    first_start = execute.slots()[0]["DaemonStartTime"]

    for _ in range(3):
        faults.kill(execute, "startd")

    eventually(lambda: [r for r in execute.restarts("startd") if r.waited is not None], count(3))
    eventually(execute.slots, all_have(DaemonStartTime=at_least(first_start + 9)))
    restarts = execute.restarts("startd")
    assert [each.promised for each in restarts] == [1 + 3**0, 1 + 3**1, 5]
    for each in restarts:
        assert each.waited == between(each.promised - 1, each.promised + 5)
    assert sum(each.waited - each.promised for each in restarts) == at_most(6)


@pytest.mark.requirement("LIFE-01")
@pytest.mark.config("execute", MASTER_BACKOFF_CONSTANT=DEFAULT, MASTER_BACKOFF_CEILING=DEFAULT)
@pytest.mark.unstarted("submit")
def test_first_restart_is_due_after_ten_seconds_by_default(faults, execute):
    faults.kill(execute, "startd")

    assert eventually(lambda: execute.restarts("startd"))[0].promised == 10


@pytest.mark.requirement("LIFE-02")
@pytest.mark.config("execute", MASTER_RECOVER_FACTOR=8, MASTER_DEBUG="D_FULLDEBUG")
@pytest.mark.unstarted("submit")
def test_back_off_starts_afresh_once_a_daemon_has_stayed_up(faults, execute):
    faults.kill(execute, "startd")
    faults.kill(execute, "startd")
    survivor = execute.process("startd").pid
    started = execute.wait_for_log("master", rf"Started .*condor_startd.* = {survivor}$")

    def recoveries():
        lines = execute.log("master", "STARTD recovered")
        return [line.time - started.time for line in lines if line.time > started.time]

    assert eventually(recoveries) == [between(6.5, 14)]

    faults.kill(execute, "startd")

    restarts = eventually(lambda: execute.restarts("startd"), count(3))
    constant = int(execute.knob("MASTER_BACKOFF_CONSTANT"))
    assert [each.promised - constant for each in restarts] == [1, 2, 1]


@pytest.mark.requirement("LIFE-03")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.unstarted("submit")
def test_daemon_that_exits_cleanly_but_unasked_is_restarted(faults, execute):
    faults.kill(execute, "startd", signal="TERM")

    execute.wait_for_log("master", "STARTD .* exited with status 0")
    assert eventually(lambda: execute.restarts("startd"), count(1))
    eventually(execute.slots, NOT_EMPTY)


@pytest.mark.requirement("LIFE-03")
@pytest.mark.unstarted("submit")
def test_daemon_that_shuts_itself_down_by_policy_stays_down(execute):
    execute.expect_exit(execute.process("startd").pid)

    execute.reconfig(**{"STARTD.DAEMON_SHUTDOWN": True})

    execute.wait_for_log("master", "STARTD .* exited with status 99")
    execute.configure(**{"STARTD.DAEMON_SHUTDOWN": False})
    always(execute.daemons, includes("master") & excludes("startd"), seconds=4)
    assert execute.restarts("startd") == EMPTY

    execute.tool("condor_on", "-daemon", "startd")

    eventually(execute.direct_slots, NOT_EMPTY)


@pytest.mark.requirement("LIFE-04")
@pytest.mark.applies(platforms=LINUX)
def test_death_of_a_startd_takes_its_starter_and_job_with_it(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    # Frozen, the starter cannot notice that its parent has gone and clear up by itself.
    faults.freeze(execute, "starter")
    family = [each.pid for each in execute.host.processes() if job.key in each.command]
    assert family
    family.append(execute.process("starter").pid)

    faults.kill(execute, "startd")

    eventually(lambda: [each.pid for each in execute.host.processes()], excludes(*family))
    assert not job.runs()[0].finished


@pytest.mark.requirement("LIFE-05")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config("submit", SCHEDD_NOT_RESPONDING_TIMEOUT=20)
@pytest.mark.pool_time
def test_hung_daemon_is_killed_and_replaced(lab, faults):
    job = lab.submit.start_job()
    job.wait_until_running()
    hung = lab.submit.process("schedd").pid

    faults.freeze(lab.submit, "schedd")

    always(lambda: lab.submit.restarts("schedd"), EMPTY, seconds=10)
    # The master looks for hung children once a minute.
    eventually(lambda: lab.submit.restarts("schedd"), count(1), within=100)
    assert lab.submit.process("schedd").pid == other_than(hung)
    assert job.finish().starts == 1
