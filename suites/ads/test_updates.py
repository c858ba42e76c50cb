import pytest

from crosswind.testing import DEFAULT, all_have, any_has, between, count, eventually, has

from .queries import after_updates

pytestmark = pytest.mark.ads


@pytest.mark.requirement("ADS-01")
@pytest.mark.unstarted("execute")
@pytest.mark.config("execute", UPDATE_INTERVAL=DEFAULT, NUM_SLOTS=3)
def test_new_startd_advertises_each_slot_without_waiting_for_its_interval(lab, execute):
    lab.start(execute, wait=False)

    slots = eventually(execute.slots, count(3))

    assert [slot["Name"] for slot in slots] == [f"slot{n}@{execute.fqdn}" for n in (1, 2, 3)]
    assert slots == all_have(MyType="Machine")


@pytest.mark.requirement("ADS-07")
@pytest.mark.applies(securities=["idtokens", "ssl", "kerberos"])
def test_collector_stamps_an_ad_with_its_time_count_and_sender(lab, execute):
    (before,) = execute.slots()

    after = after_updates(execute, 2)

    sent = after["UpdateSequenceNumber"] - before["UpdateSequenceNumber"]
    assert after == has(UpdatesTotal=before["UpdatesTotal"] + sent, UpdatesLost=0)
    assert after == has(LastHeardFrom=between(before["LastHeardFrom"] + 1, lab.clock.time()))
    assert after == has(AuthenticatedIdentity="condor@home.lab.test")
    assert after == has(AuthenticationMethod=execute.placement.security.upper())


@pytest.mark.requirement("ADS-07")
@pytest.mark.config(
    "execute", STARTD_ATTRS="AuthenticatedIdentity", AuthenticatedIdentity='"somebody@else.test"'
)
@pytest.mark.applies(securities=["idtokens", "ssl", "kerberos"])
def test_sender_cannot_choose_its_identity(execute):
    assert execute.direct_slots() == all_have(AuthenticatedIdentity="somebody@else.test")

    assert execute.slots() == all_have(AuthenticatedIdentity="condor@home.lab.test")


@pytest.mark.requirement("ADS-08")
@pytest.mark.config("execute", UPDATE_INTERVAL=3)
def test_idle_slot_is_advertised_once_in_each_interval(execute):
    first = after_updates(execute, 1)

    last = after_updates(execute, 3)

    updates = last["UpdateSequenceNumber"] - first["UpdateSequenceNumber"]
    assert (last["LastHeardFrom"] - first["LastHeardFrom"]) / updates == between(2.3, 5)


@pytest.mark.requirement("ADS-09")
@pytest.mark.config("execute", UPDATE_INTERVAL=DEFAULT)
def test_change_of_state_is_published_ahead_of_the_periodic_update(lab, execute):
    job = lab.submit.start_job(on=execute)
    eventually(execute.slots, any_has(State="Claimed", Activity="Busy", JobId=job.id))

    job.finish()

    eventually(execute.slots, all_have(State="Unclaimed", Activity="Idle", Cpus=4))


@pytest.mark.requirement("ADS-10")
@pytest.mark.unstarted("execute")
@pytest.mark.config("execute", UPDATE_OFFSET=10, UPDATE_INTERVAL=DEFAULT)
def test_offset_postpones_the_first_update(lab, execute):
    lab.start(execute)

    first = lab.connections(execute, lab.manager, "UPDATE_STARTD_AD")[0]
    delay = round(first.opened - execute.log("startd", "New pSlot allocated")[0].time)
    assert delay == between(9, 18), f"the first update came after {delay} s"
