"""A path that passes small packets and silently drops full ones, as a tunnel can."""

import pytest

from crosswind.testing import EMPTY, Submitted, Terminated, all_have, always, eventually, excludes

pytestmark = pytest.mark.network


@pytest.mark.requirement("SIT-18")
@pytest.mark.config("submit", STARTD_CONTACT_TIMEOUT=3)
def test_job_waits_behind_a_black_hole_although_the_port_answers(lab, faults, execute):
    with faults.mtu_black_hole(lab.submit, execute) as hole:
        assert lab.submit.dial(execute, execute.dialect.port) == "connected"
        job = lab.submit.start_job(on=execute)

        hole.wait_for_hits(3)
        assert lab.connections(lab.submit, execute, "REQUEST_CLAIM")
        always(job.events, [Submitted], seconds=5)

    assert job.finish(within=120).starts == 1


@pytest.mark.requirement("SIT-19")
def test_output_held_up_by_a_black_hole_arrives_whole(lab, faults, execute):
    job = lab.submit.start_job(on=execute, input_bytes=200_000)
    job.wait_until_running()

    with faults.mtu_black_hole(lab.submit, execute) as hole:
        job.let_finish()
        eventually(lambda: job.runs()[0].finished)
        hole.wait_for_hits(3)
        always(job.events, excludes(Terminated), seconds=5)

    assert job.finish().starts == 1


@pytest.mark.requirement("SIT-20")
@pytest.mark.unstarted("execute")
def test_slot_behind_a_black_hole_appears_once_that_is_gone(lab, faults, execute):
    with faults.mtu_black_hole(execute, lab.manager) as hole:
        assert execute.dial(lab.manager) == "connected"
        lab.start(execute, wait=False)

        eventually(lambda: lab.connections(execute, lab.manager, "UPDATE_STARTD_AD"))
        hole.wait_for_hits(3)
        always(execute.slots, EMPTY, seconds=5)

    eventually(execute.slots, all_have(Machine=execute.fqdn))
    assert lab.submit.start_job(on=execute).finish().starts == 1
