import pytest

from crosswind.testing import DEFAULT, all_have, any_has, count, eventually

pytestmark = pytest.mark.ads


@pytest.mark.requirement("ADS-01")
@pytest.mark.unstarted("execute")
@pytest.mark.config("execute", UPDATE_INTERVAL=DEFAULT, NUM_SLOTS=3)
def test_new_startd_advertises_each_slot_without_waiting_for_its_interval(lab, execute):
    lab.start(execute, wait=False)

    slots = eventually(execute.slots, count(3))

    assert [slot["Name"] for slot in slots] == [f"slot{n}@{execute.fqdn}" for n in (1, 2, 3)]
    assert slots == all_have(MyType="Machine")


@pytest.mark.requirement("ADS-09")
@pytest.mark.config("execute", UPDATE_INTERVAL=DEFAULT)
def test_change_of_state_is_published_ahead_of_the_periodic_update(lab, execute):
    job = lab.submit.start_job(on=execute)
    eventually(execute.slots, any_has(State="Claimed", Activity="Busy", JobId=job.id))

    job.finish()

    eventually(execute.slots, all_have(State="Unclaimed", Activity="Idle", Cpus=4))
