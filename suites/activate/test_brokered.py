"""An execute host that is reached only through CCB loses its network while a job runs."""

import pytest

from crosswind.testing import (
    LINUX,
    Disconnected,
    Executing,
    ReconnectFailed,
    Submitted,
    always,
    at_least,
    eventually,
    includes,
)

from .recovery import RECONNECTABLE, RECONNECTED, expect_termination, start_job_without_transfer

pytestmark = [
    pytest.mark.activate,
    pytest.mark.requirement("SIT-06"),
    pytest.mark.topology("one-slot"),
    pytest.mark.config("execute", CCB_ADDRESS="$(COLLECTOR_HOST)", PRIVATE_NETWORK_NAME="inside"),
    RECONNECTABLE,
]

LEASE = 20


@pytest.fixture(autouse=True)
def _firewall(lab, faults, execute):
    faults.block(None, execute, how="refuse")
    assert lab.submit.dial(execute) == "refused"


@pytest.mark.applies(platforms=LINUX)
def test_job_reconnects_through_the_broker_after_a_cut_shorter_than_its_lease(lab, faults, execute):
    job = start_job_without_transfer(lab, execute)
    first = job.wait_until_running()

    with faults.partition(execute):
        faults.reset_open(execute, lab.submit, at="ACTIVATE_CLAIM")
        eventually(job.events, includes(Disconnected))
        always(job.events, [Submitted, Executing, Disconnected], seconds=4)

    eventually(job.events, RECONNECTED)
    assert lab.connections(execute, lab.submit, at="CA_CMD")[-1].reverse
    job.let_finish()
    expect_termination(lab, job, after=RECONNECTED)
    assert [run.started for run in job.runs()] == [first.started]


@pytest.mark.pool_time
def test_job_restarts_but_never_runs_twice_at_once_after_a_longer_cut(lab, faults, execute):
    job = lab.submit.start_job(job_lease_duration=LEASE)
    job.wait_until_running()

    with faults.partition(execute):
        faults.reset_open(execute, lab.submit, at="ACTIVATE_CLAIM")
        eventually(job.events, includes(ReconnectFailed), within=90)

    job.wait_until_running(starts=2)
    assert job.finish().starts == 2
    first, second = job.runs()
    (given_up,) = job.event_log(ReconnectFailed)
    assert first.last_beat - first.started == at_least(LEASE - 2)
    # From then on the job could have started on any other host.
    assert first.last_beat < given_up.time + 5, "the job outlived its lease"
    assert first.last_beat < second.started, "two copies of the job ran at once"
