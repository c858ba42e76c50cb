import pytest

from crosswind.testing import EMPTY, NOT_EMPTY, always, eventually, excludes, includes

pytestmark = pytest.mark.lifecycle


@pytest.mark.requirement("LIFE-09")
def test_condor_off_leaves_a_master_that_condor_on_can_reach(lab, execute):
    master = execute.process("master").pid

    execute.tool("condor_off")

    eventually(execute.daemons, excludes("startd"))
    eventually(execute.slots, EMPTY)
    # Long enough for a restart, had the master taken the exit for a failure.
    always(execute.daemons, includes("master", "shared_port") & excludes("startd"), seconds=3)

    execute.tool("condor_on")

    eventually(execute.slots, NOT_EMPTY)
    assert execute.process("master").pid == master
