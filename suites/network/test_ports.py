import pytest

from crosswind.testing import all_have, matching

pytestmark = pytest.mark.network


@pytest.mark.requirement("NET-01")
def test_one_open_port_on_each_host_is_enough_for_a_job(lab, faults, execute):
    faults.block(None, lab.nodes, except_ports=9618, how="refuse")
    assert lab.submit.dial(execute, 9619) == "refused"

    assert lab.submit.start_job(on=execute).finish().starts == 1

    assert execute.slots() == all_have(MyAddress=matching(r":9618\?.*sock="))
    assert {each.port for each in lab.connections() if each.command is not None} == {9618}
