import pytest
from campus_chaos import Drain

from crosswind.testing import IDLE, LINUX, Plan, ScheduledFault, ScheduledWorkload, always, has

pytestmark = pytest.mark.applies(platforms=LINUX)


def test_job_waits_for_a_drained_host(lab, faults, execute):
    with faults.apply(Drain(execute)) as drain:
        drain.wait_for_hits()
        job = lab.submit.start_job()
        always(job.ad, has(JobStatus=IDLE), seconds=3)

    assert job.finish().starts == 1


@pytest.mark.chaos
def test_growing_load_survives_a_drain(trials):
    plan = Plan(
        workloads=[ScheduledWorkload(kind="ramp", steps=2)],
        faults=[ScheduledFault(kind="drain", host="worker", at=1, seconds=5)],
        invariants=["prompt_start"],
    )
    trials.run(plan)
