"""A backfill slot lends out whatever the primary slot of its host leaves unused."""

import pytest

from crosswind.testing import LINUX, Executing, all_have, any_has, count, eventually

pytestmark = [
    pytest.mark.claim,
    pytest.mark.incident(ticket=3072),
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.config(
        "execute",
        SLOT_TYPE_1="100%",
        SLOT_TYPE_1_PARTITIONABLE=True,
        NUM_SLOTS_TYPE_1=1,
        SLOT_TYPE_2="100%",
        SLOT_TYPE_2_PARTITIONABLE=True,
        SLOT_TYPE_2_BACKFILL=True,
        NUM_SLOTS_TYPE_2=1,
    ),
]


@pytest.mark.requirement("DEF-3072A")
def test_backfill_slot_takes_claims_again_once_the_primary_slot_is_free(lab, execute):
    def starts_or_refusals():
        return later.event_log(Executing) or lab.submit.log("schedd", "NOT accepted")

    early = lab.submit.start_job(requirements="SlotID == 2")
    early.wait_until_running()
    primary = lab.submit.start_job(requirements="SlotID == 1", request_cpus=4)
    primary.wait_until_running()
    early.finish()
    eventually(execute.slots, count(1, SlotID=2) & any_has(SlotID=2, Cpus=0))
    primary.finish()
    eventually(execute.slots, count(2) & all_have(Cpus=4))

    later = lab.submit.start_job(requirements="SlotID == 2")

    eventually(starts_or_refusals)
    assert not lab.submit.log("schedd", "NOT accepted"), "a free backfill slot refused a claim"
    assert later.finish().starts == 1


@pytest.mark.requirement("DEF-3072B")
@pytest.mark.unstarted("submit")
@pytest.mark.config("execute", MACHINE_RESOURCE_GPUs="GPU-a, GPU-b")
def test_backfill_slot_keeps_its_gpus_through_a_reconfig(execute):
    def gpus(slots):
        return [sorted(str(slot.get("AssignedGPUs")).split(",")) for slot in slots]

    both = [["GPU-a", "GPU-b"]] * 2
    assert gpus(eventually(execute.slots, count(2) & all_have(GPUs=2))) == both

    execute.reconfig(STARTD_ATTRS="Reconfigured", Reconfigured=True)

    slots = eventually(execute.slots, all_have(Reconfigured=True))
    assert gpus(slots) == both, f"after the reconfig the slots have {gpus(slots)}"
    assert slots == all_have(GPUs=2)
