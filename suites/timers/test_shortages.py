"""A host runs out of disk or descriptors, or loses the end of its queue."""

import pytest

from crosswind.testing import HELD, LINUX, all_have, always, count, eventually, has, other_than

pytestmark = [
    pytest.mark.timers,
    pytest.mark.variant(timers="default", network="ipv4", security="idtokens"),
    pytest.mark.applies(platforms=LINUX, runtimes=["namespace", "container"]),
]


@pytest.mark.requirement("TIME-30")
@pytest.mark.parametrize("role", ["submit", "manager"])
def test_running_job_outlives_a_full_disk(lab, faults, role):
    node, job = lab[role], lab.submit.start_job()
    job.wait_until_running()
    before = node.daemons()
    node.expect_exit(*before)

    with faults.full_disk(node):
        # A daemon exits when it cannot log, and a reconfig gives each something to say.
        eventually(lambda: node.try_tool("condor_reconfig") and set(before) - set(node.daemons()))

    eventually(node.daemons, before)
    assert job.finish().starts == 1
    assert lab.submit.start_job().finish().starts == 1


@pytest.mark.requirement("TIME-31")
@pytest.mark.parametrize("size", [3, 40, 400])
def test_queue_log_that_is_cut_short_loses_only_its_last_transaction(lab, faults, size):
    kept = lab.submit.start_job(hold=True)
    lab.submit.start_jobs(3, hold=True)
    assert lab.submit.queue() == count(4)

    faults.torn_queue(lab.submit, size=size).heal()

    assert eventually(lab.submit.queue) == count(1) & all_have(JobStatus=HELD)
    lab.submit.tool("condor_release", kept.id)
    assert kept.finish().starts == 1
    assert kept.ad() == has(ExitCode=0)


@pytest.mark.requirement("TIME-32")
@pytest.mark.parametrize(("role", "daemon"), [("submit", "schedd"), ("manager", "collector")])
def test_running_job_outlives_a_daemon_without_free_descriptors(lab, faults, role, daemon):
    node, job = lab[role], lab.submit.start_job()
    job.wait_until_running()

    with faults.no_descriptors(node, daemon):
        eventually(lambda: node.try_tool("condor_reconfig", f"-{daemon}").status, other_than(0))
        always(job.runs, count(1), seconds=600)

    assert job.finish().starts == 1
    assert lab.submit.start_job().finish().starts == 1
