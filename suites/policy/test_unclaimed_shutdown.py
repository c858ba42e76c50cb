"""A host that nobody uses turns itself off, as a glidein does."""

import pytest

from crosswind.testing import LINUX, all_have, at_least, between, count, eventually

from .states import entered

pytestmark = [pytest.mark.policy, pytest.mark.applies(platforms=LINUX)]


@pytest.mark.requirement("POL-43")
@pytest.mark.topology("one-slot")
@pytest.mark.config("execute", STARTD_PRINT_ADS_ON_SHUTDOWN=True)
def test_host_shuts_down_when_it_has_been_unclaimed_for_long_enough(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    execute.reconfig(STARTD_NOCLAIM_SHUTDOWN=6)
    eventually(execute.slots, all_have(Activity="Busy", TotalJobRunTime=at_least(12)))
    execute.expect_exit("master", "startd")

    assert job.finish().starts == 1

    eventually(lambda: list(execute.daemons()), [])
    (decided,) = execute.log("startd", "No resources have been claimed")
    assert decided.time - entered(execute, "Owner/Idle") == between(2, 20)
    assert execute.log("startd", "^JobStarts = 1") == count(1)
    eventually(execute.slots, [])
