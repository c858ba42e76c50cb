"""An execute host that can call out, but cannot be called."""

import pytest

from crosswind.testing import IDLE, Executing, Submitted, Terminated, all_have, has

pytestmark = pytest.mark.activate


@pytest.mark.requirement("SIT-01")
def test_job_waits_while_the_execute_host_drops_inbound_9618(lab, faults, execute):
    with faults.block(None, execute, ports=execute.dialect.port) as firewall:
        job = lab.submit.start_job()
        firewall.wait_for_hits(2)
        assert execute.slots() == all_have(State="Unclaimed")
        assert job.ad() == has(JobStatus=IDLE, NumJobStarts=0)
        assert job.events() == [Submitted]

    assert job.finish().starts == 1
    assert job.events() == [Submitted, Executing, Terminated]
