"""Incident D: slots sit Claimed/Idle between jobs, while many jobs wait."""

from itertools import pairwise

import pytest

from crosswind.testing import NOT_EMPTY, Held, at_most, count, eventually

HOSTS, JOBS, LEASE = 10, 30, 20

pytestmark = [
    pytest.mark.claim,
    pytest.mark.incident(case="D"),
    pytest.mark.requirement("INC-D"),
    pytest.mark.topology("one-slot", worker={"count": HOSTS}),
    pytest.mark.config("execute", UPDATE_INTERVAL=10, POLLING_INTERVAL=5),
]


def idle_spells(node):
    """How long each Claimed/Idle that is over lasted."""
    moves = pairwise(node.transitions())
    return [after.time - move.time for move, after in moves if move.new == "Claimed/Idle"]


def releases(node):
    return [move for move in node.transitions() if move.old.startswith("Preempting")]


def occupy_every_host(lab, **options):
    """Returns all the jobs, of which one is running on each host."""
    jobs = lab.submit.start_jobs(JOBS, **options)
    eventually(lambda: [job for job in jobs if job.runs()], count(HOSTS), what="jobs that started")
    return jobs


def finish_all(jobs):
    for job in jobs:
        job.let_finish()
    assert [job.finish(within=120).starts for job in jobs] == [1] * JOBS


def test_short_jobs_follow_one_another_under_one_claim_a_host(lab):
    finish_all(occupy_every_host(lab))

    for node in lab.all("execute"):
        eventually(lambda node=node: releases(node), count(1), what=f"releases of {node}")
        assert max(idle_spells(node)) == at_most(20), f"{node} sat Claimed/Idle"
    assert len(lab.connections(lab.submit, at="ACTIVATE_CLAIM")) >= JOBS


@pytest.mark.parametrize("both_ways", [False, True], ids=["from-submit", "both-ways"])
@pytest.mark.pool_time
def test_claim_that_cannot_be_activated_ends_within_its_lease(lab, faults, both_ways):
    jobs = occupy_every_host(lab, job_lease_duration=LEASE)
    unreachable = lab.all("execute")[:3]

    faults.block(lab.submit, unreachable, how="unreachable")
    for job in jobs:
        job.let_finish()
    if both_ways:
        # Not before their jobs have sent their output.
        for node in unreachable:
            eventually(lambda node=node: node.transitions()[-1].new, "Claimed/Idle")
        faults.block(unreachable, lab.submit, how="unreachable")

    finish_all(jobs)
    for node in unreachable:
        eventually(lambda node=node: releases(node), NOT_EMPTY, what=f"releases of {node}")
        # The schedd vouches for a claim until its shadow has given up: twice 10 s of retries.
        assert max(idle_spells(node)) == at_most(20 + LEASE + 10), f"{node} sat Claimed/Idle"
    assert not any(Held in job.events() for job in jobs)
