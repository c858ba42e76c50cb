import pytest

from crosswind.testing import EMPTY, WINDOWS_X86_64, Evicted, eventually, includes

pytestmark = [
    pytest.mark.lifecycle,
    pytest.mark.requirement("LIFE-16"),
    pytest.mark.applies(platforms=WINDOWS_X86_64),
]


@pytest.mark.config("execute", MaxJobRetirementTime=600)
def test_stopping_the_service_is_a_fast_shutdown_that_leaves_nothing(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    execute.stop(fast=True)

    eventually(execute.dialect.service.state, "STOPPED")
    assert execute.log("master", "Performing fast shutdown")
    eventually(execute.host.processes, EMPTY)
    eventually(execute.slots, EMPTY)
    eventually(job.events, includes(Evicted))

    lab.start(execute)

    assert job.finish().starts == 2
