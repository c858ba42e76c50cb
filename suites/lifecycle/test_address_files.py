import pytest

from crosswind.testing import EMPTY, IDLE, all_have, eventually, matching

pytestmark = [pytest.mark.lifecycle, pytest.mark.requirement("LIFE-10")]


def test_address_file_describes_its_daemon_until_a_clean_exit(execute):
    slot = execute.slots()[0]
    assert execute.address_file("startd")[:3] == [
        slot["MyAddress"],
        slot["CondorVersion"],
        slot["CondorPlatform"],
    ]
    listening = rf"^<\[?{execute.address}\]?:{execute.dialect.port}\?"
    assert execute.address_file("master")[0] == matching(listening)

    execute.stop()

    assert execute.address_file("startd") == execute.address_file("master") == EMPTY


@pytest.mark.unstarted("manager", "execute")
def test_local_tools_need_no_collector(lab, execute):
    job = lab.submit.start_job()
    assert lab.submit.queue() == all_have(JobStatus=IDLE, ClusterId=1)

    lab.start()

    assert job.finish().starts == 1
    eventually(lab.submit.queue, EMPTY)
