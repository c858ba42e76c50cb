import pytest

from crosswind.testing import ABSENT, DEFAULT, all_have, count, eventually, has, none_has

from .queries import after_updates, daemon_ads_of

pytestmark = pytest.mark.ads


@pytest.mark.requirement("ADS-21")
def test_one_partitionable_slot_owns_everything_by_default(lab, execute):
    whole = {"SlotType": "Partitionable", "PartitionableSlot": True, "TotalSlotCpus": 4}
    assert execute.slots() == [has(**whole, Cpus=4, Memory=4096)]

    lab.submit.start_job(request_cpus=3, request_memory=1024)

    taken = has(SlotType="Dynamic", Cpus=3, Memory=1024)
    left = has(**whole, Cpus=1, Memory=3072)
    eventually(lambda: sorted(execute.slots(), key=lambda ad: ad["Cpus"]), [left, taken])


@pytest.mark.requirement("ADS-21")
@pytest.mark.parametrize(
    "slots",
    [
        pytest.param(2, marks=pytest.mark.config("execute", NUM_SLOTS=2), id="number"),
        pytest.param(4, marks=pytest.mark.config("execute", use="feature:StaticSlots"), id="use"),
    ],
)
def test_static_slots_share_the_host_evenly(execute, slots):
    shares = eventually(execute.slots, count(slots))

    assert shares == all_have(Cpus=4 // slots, Memory=4096 // slots)
    kinds = {slot["SlotType"] for slot in shares}
    assert kinds == {"Static"}, f"the slots are {', '.join(kinds)}"


@pytest.mark.requirement("ADS-22")
@pytest.mark.config(
    "execute",
    NUM_CPUS=8,
    SLOT_TYPE_1="cpus=1, memory=256",
    NUM_SLOTS_TYPE_1=2,
    SLOT_TYPE_2="cpus=25%, memory=1/8",
    NUM_SLOTS_TYPE_2=1,
    SLOT_TYPE_3="cpus=4, memory=auto",
    SLOT_TYPE_3_PARTITIONABLE=True,
    NUM_SLOTS_TYPE_3=1,
)
def test_slot_types_give_so_many_slots_of_each_size(execute):
    assert eventually(execute.slots, count(4)) == [
        has(SlotID=1, SlotTypeID=1, Cpus=1, Memory=256, SlotType="Static"),
        has(SlotID=2, SlotTypeID=1, Cpus=1, Memory=256, SlotType="Static"),
        has(SlotID=3, SlotTypeID=2, Cpus=2, Memory=512, SlotType="Static"),
        has(SlotID=4, SlotTypeID=3, Cpus=4, Memory=3072, SlotType="Partitionable"),
    ]


@pytest.mark.requirement("ADS-23")
@pytest.mark.config(
    "execute",
    NUM_SLOTS=2,
    STARTD_ATTRS="Rack, Room, Spare",
    Rack=7,
    SLOT2_Rack=8,
    Room='"B 12"',
    Spare="Cpus > 1",
    Unlisted=1,
)
def test_listed_knobs_become_attributes_and_follow_a_reconfig(execute):
    slots = eventually(execute.slots, count(2))
    assert slots == all_have(Room="B 12", Spare="Cpus > 1", Unlisted=ABSENT)
    assert [slot["Rack"] for slot in slots] == [7, 8]

    execute.reconfig(STARTD_ATTRS="Room, Unlisted", Room='"C 3"')

    eventually(execute.slots, all_have(Room="C 3", Unlisted=1, Rack=ABSENT, Spare=ABSENT))


@pytest.mark.requirement("ADS-25")
@pytest.mark.applies(versions=">=23.2")
@pytest.mark.config("execute", NUM_SLOTS=3)
def test_startd_has_one_daemon_ad_however_many_slots(execute):
    one = [has(Name=execute.fqdn, MyAddress=execute.slots()[0]["MyAddress"], TotalSlots=3)]

    eventually(daemon_ads_of(execute), one)


@pytest.mark.requirement("ADS-25")
@pytest.mark.applies(versions=">=23.2")
@pytest.mark.config("execute", ENABLE_STARTD_DAEMON_AD=False)
def test_daemon_ad_can_be_turned_off(faults, execute):
    after_updates(execute, 2)
    # The collector may make up a stand-in, which has the name of the first slot.
    assert daemon_ads_of(execute)() == none_has(Name=execute.fqdn)

    execute.configure(ENABLE_STARTD_DAEMON_AD=DEFAULT)
    faults.restart(execute, "startd")

    eventually(daemon_ads_of(execute), count(1, Name=execute.fqdn))
