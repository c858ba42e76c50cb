"""The control channel between shadow and starter breaks, for less than the job's lease."""

from itertools import pairwise

import pytest

from crosswind.testing import (
    DEFAULT,
    LINUX,
    RUNNING,
    Disconnected,
    Executing,
    Reconnected,
    ReconnectFailed,
    Submitted,
    all_have,
    always,
    at_most,
    between,
    count,
    eventually,
    has,
    includes,
)

from .recovery import RECONNECTABLE, RECONNECTED, expect_termination, start_job_without_transfer

pytestmark = [pytest.mark.activate, pytest.mark.topology("one-slot"), RECONNECTABLE]


def attempts(lab, execute):
    return lab.connections(lab.submit, execute, at="CA_CMD")


@pytest.mark.requirement("ACT-10")
@pytest.mark.applies(platforms=LINUX)
def test_job_runs_on_through_two_resets_of_its_control_channel(lab, faults, execute):
    job = start_job_without_transfer(lab, execute)
    first = job.wait_until_running()

    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")
    eventually(job.events, RECONNECTED)
    faults.reset_open(lab.submit, execute, at="CA_CMD")
    twice = eventually(job.events, [*RECONNECTED, Disconnected, Reconnected])

    job.let_finish()
    expect_termination(lab, job, after=twice)
    assert [(run.started, run.finished) for run in job.runs()] == [(first.started, True)]
    eventually(job.ad, has(NumJobReconnects=2, NumJobStarts=1))


@pytest.mark.requirement("ACT-10")
def test_job_that_ends_during_a_short_partition_completes_after_it(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    with faults.partition(lab.submit, execute):
        job.let_finish()
        eventually(lambda: job.runs()[0].finished, True)
        always(job.events, [Submitted, Executing], seconds=3)

    assert job.finish().starts == 1


@pytest.mark.requirement("ACT-11")
@pytest.mark.config(RECONNECT_BACKOFF_CEILING=DEFAULT)
@pytest.mark.pool_time
def test_waits_between_attempts_double_until_the_lease_cuts_them_short(lab, faults, execute):
    job = lab.submit.start_job(job_lease_duration=36)
    job.wait_until_running()

    faults.reset(lab.submit, execute, at="CA_CMD")
    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")
    eventually(job.events, includes(ReconnectFailed))

    lost, given_up = job.event_log(Disconnected, ReconnectFailed)
    times = [lost.time, *(each.opened for each in attempts(lab, execute)[:3])]
    waits = [later - earlier for earlier, later in pairwise(times)]
    assert waits == [at_most(4), between(7, 12), between(15, 20)]
    assert given_up.time - lost.time == at_most(44)


@pytest.mark.requirement("ACT-11")
@pytest.mark.config(RECONNECT_BACKOFF_CEILING=4)
def test_waits_between_attempts_stop_at_the_ceiling(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    with faults.reset(lab.submit, execute, at="CA_CMD") as fault:
        faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")
        fault.wait_for_hits(3)

    eventually(job.events, RECONNECTED)
    waits = [b.opened - a.opened for a, b in pairwise(attempts(lab, execute)[:3])]
    assert waits == [between(3, 7)] * 2


@pytest.mark.requirement("ACT-13")
def test_output_of_a_job_that_ends_while_cut_off_reaches_its_shadow(lab, faults, execute):
    job = lab.submit.start_job(exit_code=3)
    job.wait_until_running()

    with faults.reset(lab.submit, execute, at="CA_CMD"):
        faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")
        job.let_finish()
        eventually(lambda: job.runs()[0].finished, True)
        always(job.stdout, "", seconds=2)

    expect_termination(lab, job, after=RECONNECTED)
    assert job.finish().exit_code == 3


@pytest.mark.requirement("ACT-13")
def test_output_of_a_job_that_ends_while_its_submit_host_is_down_is_kept(lab, faults, execute):
    job = lab.submit.start_job(exit_code=3)
    job.wait_until_running()

    with faults.kill(lab.submit, "master"):
        eventually(lambda: lab.submit.processes("shadow"), count(0))
        job.let_finish()
        eventually(lambda: job.runs()[0].finished, True)
        always(lambda: execute.processes("starter"), count(1), seconds=2)

    report = job.finish()
    assert (report.starts, report.exit_code) == (1, 3)


@pytest.mark.requirement("ACT-14")
def test_schedd_that_crashes_picks_its_running_job_up_again(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    faults.kill(lab.submit, "schedd")

    eventually(job.events, includes(Reconnected))
    assert job.ad() == has(JobStatus=RUNNING)
    assert lab.connections(lab.submit, execute, at=("REQUEST_CLAIM", "ACTIVATE_CLAIM")) == count(2)
    assert job.finish().starts == 1
    eventually(job.ad, has(NumJobReconnects=1))
    eventually(execute.slots, all_have(State="Unclaimed"))


@pytest.mark.requirement("ACT-15")
@pytest.mark.parametrize("daemon", ["starter", "startd"])
def test_shadow_gives_up_at_once_when_the_startd_no_longer_has_the_job(
    lab, faults, execute, daemon
):
    job = lab.submit.start_job(job_lease_duration=2400)
    job.wait_until_running()

    faults.kill(execute, daemon)

    def outcome():
        """Either the shadow has given up, or it has had three answers that it ignored."""
        ignored = lab.submit.log("shadow", "locateStarter.*rejected our session")
        return job.event_log(ReconnectFailed) or ignored[2:3]

    answer = eventually(outcome)
    assert ReconnectFailed in job.events(), f"the shadow keeps trying after {answer}"
    job.wait_until_running(starts=2)
    assert job.finish().starts == 2
    first, second = job.runs()
    assert first.last_beat < second.started
