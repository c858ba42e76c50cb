"""A job's owner holds, releases, vacates or removes it while it runs."""

import pytest

from crosswind.testing import (
    HELD,
    LINUX,
    REMOVED,
    Aborted,
    Disconnected,
    Evicted,
    Executing,
    Held,
    Released,
    Submitted,
    all_have,
    at_least,
    count,
    eventually,
    excludes,
    has,
    includes,
    matching,
)

from .recovery import RECONNECTABLE
from .steering import expect_notes, notes_of, order, start_steered

pytestmark = [pytest.mark.activate, pytest.mark.applies(platforms=LINUX), RECONNECTABLE]


@pytest.mark.requirement("ACT-30")
def test_held_or_removed_job_gets_its_kill_signal_and_time_to_end(lab, execute):
    job = start_steered(lab, kill_sig="SIGUSR1")

    lab.submit.tool("condor_hold", job.id, "-reason", "for a look")
    expect_notes(job, "got SIGUSR1")
    order(job, "exit", 0)
    eventually(job.events, [Submitted, Executing, Evicted, Held])
    assert job.ad() == has(JobStatus=HELD, HoldReasonCode=1, HoldReason=matching("for a look"))
    eventually(execute.slots, all_have(State="Unclaimed"))

    lab.submit.tool("condor_release", job.id)
    job.wait_until_running(starts=2)
    expect_notes(job, "started at 0")

    lab.submit.tool("condor_rm", job.id)
    expect_notes(job, "got SIGUSR1")
    order(job, "exit", 0)
    eventually(lambda: job.events()[4:], [Released, Executing, Evicted, Aborted])
    eventually(job.ad, has(JobStatus=REMOVED, NumJobStarts=2))
    eventually(execute.slots, all_have(State="Unclaimed"))


@pytest.mark.requirement("ACT-31")
def test_fast_vacate_and_ungraceful_removal_kill_a_job_without_warning(lab, execute):
    job = start_steered(lab, want_graceful_removal=False)

    lab.submit.tool("condor_vacate_job", "-fast", job.id)
    job.wait_until_running(starts=2)
    expect_notes(job, "started at 0", "started at 0")
    lab.submit.tool("condor_rm", job.id)

    eventually(job.events, [Submitted, Executing, Evicted, Executing, Evicted, Aborted])
    eventually(execute.daemons, excludes("starter"), within=20)
    assert notes_of(job) == ["started at 0"] * 2


@pytest.mark.requirement("ACT-31")
def test_removed_job_that_ignores_its_signal_is_killed_after_its_vacate_time(lab, execute):
    job = start_steered(lab, job_max_vacate_time=5)

    lab.submit.tool("condor_rm", job.id)

    eventually(job.events, [Submitted, Executing, Evicted, Aborted])
    assert notes_of(job) == ["started at 0", "got SIGTERM"]
    asked = lab.connections(lab.submit, execute, at="DEACTIVATE_CLAIM")[0].opened
    assert job.event_log(Evicted)[0].time - asked == at_least(4)
    eventually(execute.slots, all_have(State="Unclaimed"))


@pytest.mark.requirement("ACT-32")
@pytest.mark.parametrize(
    ("tool", "event"), [("condor_hold", Held), ("condor_rm", Aborted)], ids=["hold", "remove"]
)
def test_job_that_is_stopped_while_disconnected_ends_at_the_reconnect(
    lab, faults, execute, tool, event
):
    job = start_steered(lab)
    with faults.reset(lab.submit, execute, at="CA_CMD") as fault:
        faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")
        eventually(job.events, includes(Disconnected))

        lab.submit.tool(tool, job.id)
        fault.wait_for_hits(fault.hits() + 2)
        assert notes_of(job) == ["started at 0"]

    expect_notes(job, "got SIGTERM")
    order(job, "exit", 0)
    eventually(lambda: job.events()[-2:], [Evicted, event])
    eventually(execute.slots, all_have(State="Unclaimed"))


@pytest.mark.requirement("ACT-33")
@pytest.mark.pool_time
def test_job_that_is_held_and_released_while_disconnected_never_runs_twice(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    with faults.reset(lab.submit, execute, at="CA_CMD"):
        faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")
        eventually(job.events, includes(Disconnected))

        lab.submit.tool("condor_hold", job.id)
        lab.submit.tool("condor_release", job.id)
        # The host has room, as a job that is submitted later shows.
        lab.submit.start_job().wait_until_running()
        assert job.runs() == count(1)

    eventually(job.events, includes(Evicted))
    eventually(job.runs, count(2), within=20, what="runs of the released job")
    assert job.finish().starts == 2
    first, second = job.runs()
    assert first.last_beat < second.started


@pytest.mark.requirement("ACT-34")
def test_removed_job_is_killed_although_its_startd_cannot_be_told(lab, faults, execute):
    job = lab.submit.start_job(job_lease_duration=20)
    job.wait_until_running()
    faults.block(lab.submit, execute, how="refuse")

    lab.submit.tool("condor_rm", job.id)

    eventually(job.events, includes(Aborted), within=90)
    eventually(execute.daemons, excludes("starter"))
    assert job.runs()[0].finished is False


@pytest.mark.requirement("ACT-35")
def test_job_whose_shadow_is_killed_ends_before_it_runs_again(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    faults.kill(lab.submit, "shadow")

    job.wait_until_running(starts=2)
    assert job.finish().starts == 2
    # Read any sooner, a first run that lives on may be between two beats.
    first, second = job.runs()
    assert first.last_beat < second.started, "two copies of the job ran at once"
