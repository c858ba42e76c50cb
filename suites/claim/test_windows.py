"""Incidents A and D as they were reported: claims on a Windows service."""

from itertools import pairwise

import pytest

from crosswind.testing import (
    IDLE,
    LINUX_I686,
    WINDOWS_X86_64,
    Submitted,
    all_have,
    at_most,
    count,
    eventually,
    has,
    matching,
)

from .test_claimed_idle import LEASE, idle_spells, releases

pytestmark = [pytest.mark.claim, pytest.mark.applies(platforms=WINDOWS_X86_64)]

I686 = {"platform": LINUX_I686.name}


@pytest.mark.requirement("INC-A")
@pytest.mark.incident(case="A")
@pytest.mark.topology("single", cm=I686, submit=I686)
def test_service_is_claimed_from_32_bit_linux_once_requests_are_not_reset(lab, faults, execute):
    with faults.reset(lab.submit, execute, at="REQUEST_CLAIM") as fault:
        job = lab.submit.start_job(on=execute)
        fault.wait_for_hits(3)
        eventually(job.ad, has(JobStatus=IDLE, NumJobStarts=0))
        assert job.events() == [Submitted]
        eventually(execute.direct_slots, all_have(State="Unclaimed"))

    report = job.finish()
    assert (report.starts, report.machine) == (1, execute.platform.machine)
    # Under Local System, and no user's account, the service gives a job an account of its own.
    assert report.user == matching("^condor-")


@pytest.mark.requirement("INC-D")
@pytest.mark.incident(case="D")
@pytest.mark.topology("one-slot")
def test_short_batch_jobs_follow_one_another_under_one_claim(lab, execute):
    jobs = lab.submit.start_jobs(10, seconds=1)

    for job in jobs:
        job.wait_until_ended(within=120)

    assert [job.finish().starts for job in jobs] == [1] * len(jobs)
    eventually(lambda: releases(execute), count(1), what="releases of the claim")
    runs = sorted((job.runs()[0] for job in jobs), key=lambda run: run.started)
    assert max(after.started - run.last_beat for run, after in pairwise(runs)) == at_most(20)


@pytest.mark.requirement("INC-D")
@pytest.mark.incident(case="D")
@pytest.mark.topology("one-slot")
def test_windows_slot_that_cannot_be_reached_is_not_left_claimed_and_idle(lab, faults, execute):
    first, second = lab.submit.start_jobs(2, job_lease_duration=LEASE)
    first.wait_until_running()

    with faults.block(lab.submit, execute, how="unreachable"):
        assert first.finish().starts == 1
        eventually(lambda: releases(execute), within=90, what="releases of the claim")
        # The schedd vouches for a claim until its shadow has given up: twice 10 s of retries.
        assert max(idle_spells(execute)) == at_most(20 + LEASE + 10)

    assert second.finish(within=120).starts == 1
