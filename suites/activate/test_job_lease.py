"""How long a job is waited for, and what happens when that time is up."""

import pytest

from crosswind.testing import (
    ABSENT,
    Disconnected,
    Executing,
    Reconnected,
    ReconnectFailed,
    Submitted,
    all_have,
    at_least,
    between,
    count,
    eventually,
    has,
    includes,
)

from .recovery import RECONNECTABLE

pytestmark = [pytest.mark.activate, pytest.mark.topology("one-slot"), RECONNECTABLE]

LEASE = 20


@pytest.mark.requirement("ACT-12")
@pytest.mark.topology("one-slot", spare={"pool": "home", "roles": ["execute"]})
@pytest.mark.config("spare", START=False)
@pytest.mark.pool_time
def test_job_is_killed_and_run_elsewhere_when_its_lease_runs_out(lab, faults, execute):
    job = lab.submit.start_job(job_lease_duration=LEASE)
    job.wait_until_running()
    lab["spare"].reconfig(START=True)

    faults.partition(execute, lab.manager)
    faults.reset(lab.submit, execute)
    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")

    job.wait_until_running(starts=2, within=90)
    eventually(execute.direct_slots, all_have(State="Unclaimed"))
    assert job.finish().host == "spare"
    first, second = job.runs()
    lost, given_up = job.event_log(Disconnected, ReconnectFailed)
    assert given_up.time == between(first.started + LEASE - 2, lost.time + LEASE + 8)
    assert first.last_beat == between(first.started + LEASE - 2, given_up.time + 5)
    assert first.last_beat < second.started, "two copies of the job ran at once"


@pytest.mark.requirement("ACT-16")
@pytest.mark.config(JOB_DEFAULT_LEASE_DURATION=777)
def test_submit_raises_a_short_lease_to_20_seconds_and_says_so(lab):
    cases = [(1, 20, True), (19, 20, True), (20, 20, False), (None, 777, False)]

    for asked, given, warned in cases:
        job = lab.submit.start_job(job_lease_duration=asked, hold=True)

        assert job.ad() == has(JobLeaseDuration=given), f"job_lease_duration = {asked}"
        assert ("JobLeaseDuration" in job.submission.warnings) == warned, job.submission.warnings


@pytest.mark.requirement("ACT-16")
def test_job_with_a_lease_of_0_has_none_and_runs(lab, execute):
    job = lab.submit.start_job(job_lease_duration=0)

    events = eventually(job.events, count(at_least(2)))

    expired = execute.log("startd", "lease expired")[:1]
    assert (events, expired) == ([Submitted, Executing], []), f"{job} had {events}: {expired}"
    assert job.ad() == has(JobLeaseDuration=ABSENT)
    assert job.finish().starts == 1


@pytest.mark.requirement("ACT-16")
def test_job_without_a_lease_starts_again_after_a_reset(lab, faults, execute):
    job = lab.submit.start_job(job_lease_duration="undefined")
    job.wait_until_running()

    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")

    job.wait_until_running(starts=2)
    assert Reconnected not in job.events()
    assert job.finish().starts == 2


@pytest.mark.requirement("ACT-17")
@pytest.mark.applies(runtimes=["namespace", "container"], timers=["short"])
@pytest.mark.config(TCP_KEEPALIVE_INTERVAL=15)
def test_first_keep_alive_probe_reveals_a_host_that_has_rebooted(lab, faults, execute):
    job = lab.submit.start_job()
    run = job.wait_until_running()

    faults.power_off(execute).heal()

    (noticed, *_) = eventually(lambda: job.event_log(Disconnected))
    assert noticed.time - run.started == between(13, 28)


@pytest.mark.requirement("ACT-17")
@pytest.mark.config(TCP_KEEPALIVE_INTERVAL=3)
def test_keep_alive_probes_reveal_a_silent_partition(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    with faults.partition(lab.submit, execute):
        eventually(job.events, includes(Disconnected), within=45)

    (noticed,) = job.event_log(Disconnected)
    # The idle time, and then five probes 5 s apart.
    assert noticed.time - job.runs()[0].started == between(20, 50)
    eventually(job.events, includes(Reconnected))
    assert len(job.runs()) == 1
