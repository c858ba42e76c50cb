"""Incident D at the size at which it was reported."""

import statistics
import time
from itertools import pairwise

import pytest

from crosswind.testing import DEFAULT, LINUX_X86_64, Terminated, at_most, count, eventually

HOSTS, JOBS_A_HOST = 270, 3

pytestmark = [
    pytest.mark.scale,
    pytest.mark.applies(platforms=LINUX_X86_64, runtimes="namespace"),
    pytest.mark.topology(
        "one-slot",
        worker={"count": HOSTS // 2},
        other={"pool": "home", "roles": ["execute"], "platform": "other", "count": HOSTS // 2},
    ),
    pytest.mark.config("execute", NUM_CPUS=1, NUM_SLOTS=1, POLLING_INTERVAL=DEFAULT),
    pytest.mark.config(UPDATE_INTERVAL=DEFAULT, MASTER_UPDATE_INTERVAL=DEFAULT),
]


def gaps(node):
    """The seconds from the end of each job to the start of the next under the same claim."""
    return [
        after.time - move.time
        for move, after in pairwise(node.transitions()[2:])
        if (move.new, after.new) == ("Claimed/Idle", "Claimed/Busy")
    ]


@pytest.mark.unstarted
@pytest.mark.requirement("SCALE-01")
def test_claims_are_reused_promptly_on_270_hosts(lab, record_property):
    began = time.monotonic()
    lab.start()
    record_property("seconds to advertise", time.monotonic() - began)
    assert lab.manager.status() == count(HOSTS // 2, Arch="INTEL") & count(HOSTS)

    jobs = lab.submit.start_jobs(HOSTS * JOBS_A_HOST, seconds=20)
    eventually(lambda: sum(Terminated in job.events() for job in jobs), len(jobs), within=600)

    seen = sorted(gap for node in lab.all("execute") for gap in gaps(node))
    percentiles = statistics.quantiles(seen, n=100)
    for name, gap in (("median", percentiles[49]), ("90%", percentiles[89]), ("longest", seen[-1])):
        record_property(f"{name} gap", gap)
    assert len(seen) >= len(jobs) - HOSTS, "a claim ended while jobs were waiting"
    assert seen[-1] == at_most(60)
    assert sum(len(job.events()) for job in jobs) == 3 * len(jobs), "a job did not run straight"
