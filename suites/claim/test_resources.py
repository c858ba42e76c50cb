"""What a claim takes from a partitionable slot, beyond the cores and memory that it asks for."""

import pytest

from crosswind.testing import (
    ABSENT,
    LINUX,
    RUNNING,
    Evicted,
    Executing,
    Program,
    Submitted,
    all_have,
    any_has,
    between,
    count,
    eventually,
    has,
)

pytestmark = [pytest.mark.claim, pytest.mark.applies(platforms=LINUX)]


def slot_of(execute, job):
    job.wait_until_running()
    slots = eventually(execute.slots, any_has(JobId=job.id))
    return next(slot for slot in slots if slot.get("JobId") == job.id)


@pytest.mark.requirement("CLAIM-31")
@pytest.mark.config("execute", MACHINE_RESOURCE_INVENTORY_GPUs=Program("gpu-inventory"))
def test_job_gets_a_device_that_fits_and_is_neither_taken_nor_offline(lab, execute):
    choosy = lab.submit.start_job(request_gpus=1, require_gpus="Capability >= 8")
    assert slot_of(execute, choosy) == has(GPUs=1, AssignedGPUs="GPU-b", GPUs_Capability=8)

    execute.reconfig(OFFLINE_MACHINE_RESOURCE_GPUs="GPU-a")

    eventually(execute.slots, any_has(SlotType="Partitionable", GPUs=1, OfflineGPUs="GPU-a"))
    second, third = lab.submit.start_jobs(2, request_gpus=1)
    assert slot_of(execute, second) == has(AssignedGPUs="GPU-c")
    lab.manager.wait_for_log("negotiator", f"Rejected {third.id} ")
    choosy.finish()
    assert slot_of(execute, third) == has(AssignedGPUs="GPU-b")
    assert [job.finish().starts for job in (second, third)] == [1, 1]
    eventually(execute.slots, count(1) & all_have(GPUs=2))


@pytest.mark.requirement("CLAIM-32")
@pytest.mark.config(
    "execute",
    MACHINE_RESOURCE_SQUIDs="squid0 squid1",
    STARTD_CRON_JOBLIST="squids",
    STARTD_CRON_SQUIDS_EXECUTABLE=Program("squid-monitor"),
    STARTD_CRON_SQUIDS_PERIOD="1s",
    STARTD_CRON_SQUIDS_METRICS="SUM:SQUIDs, PEAK:SQUIDsMemory",
    STARTER_INITIAL_UPDATE_INTERVAL=1,
    STARTER_UPDATE_INTERVAL=1,
)
def test_job_is_charged_with_what_the_monitor_reports_of_its_own_device(lab, execute):
    busy = lab.submit.start_job(request_SQUIDs=1)
    assert slot_of(execute, busy) == has(AssignedSQUIDs="squid0")
    idle = lab.submit.start_job(request_SQUIDs=1)

    used = any_has(JobId=busy.id, SQUIDsMemoryUsage=50, SQUIDsAverageUsage=between(0.2, 2))
    unused = any_has(JobId=idle.id, SQUIDsMemoryUsage=10, SQUIDsAverageUsage=0)
    eventually(execute.slots, used & unused)

    busy.finish()
    eventually(busy.ad, has(SQUIDsMemoryUsage=50, SQUIDsAverageUsage=between(0.2, 2)))


@pytest.mark.requirement("CLAIM-33")
@pytest.mark.config(
    "execute",
    CONSUMPTION_POLICY=True,
    CONSUMPTION_CPUS="2 * TARGET.RequestCpus",
    CONSUMPTION_MEMORY=1000,
)
def test_consumption_policy_and_not_the_request_sizes_a_dynamic_slot(lab, execute):
    jobs = lab.submit.start_jobs(3, request_cpus=1, request_memory=128)

    children = count(2, SlotType="Dynamic", Activity="Busy", Cpus=2, Memory=1000)
    eventually(execute.slots, children & any_has(SlotType="Partitionable", Cpus=0, Memory=2096))
    eventually(lab.submit.queue, count(2, JobStatus=RUNNING))
    assert [job.finish().starts for job in jobs] == [1, 1, 1]
    eventually(execute.slots, count(1) & all_have(Cpus=4, Memory=4096))


@pytest.mark.requirement("CLAIM-34")
@pytest.mark.topology("single", rival={"pool": "home", "roles": ["submit"]})
@pytest.mark.config(ENABLE_CLAIMABLE_PARTITIONABLE_SLOTS=True)
def test_claimed_partitionable_slot_serves_only_the_schedd_that_claimed_it(lab, execute):
    job = lab["submit"].start_job()
    claimed = all_have(State="Claimed", ClientMachine=lab["submit"].fqdn)
    eventually(execute.slots, count(2) & claimed & any_has(SlotType="Partitionable", Cpus=3))

    waiting = lab["rival"].start_job()

    lab.manager.wait_for_log("negotiator", f"Rejected {waiting.id} .*{lab['rival'].address}")
    assert job.finish().starts == 1
    assert waiting.events() == [Submitted]
    execute.tool("condor_vacate")
    assert waiting.finish().starts == 1


@pytest.mark.requirement("DEF-PSLOT")
@pytest.mark.incident(finding="second-claim-crashes-startd")
@pytest.mark.topology("single", rival={"pool": "home", "roles": ["submit"]})
@pytest.mark.config(ENABLE_CLAIMABLE_PARTITIONABLE_SLOTS=True)
def test_startd_survives_a_second_claim_on_a_claimed_partitionable_slot(lab, faults, execute):
    # Without updates, the negotiator goes on offering the slot as unclaimed.
    faults.block(execute, lab.manager, established=True)
    job = lab["submit"].start_job()
    job.wait_until_running()

    lab["rival"].start_job()

    execute.wait_for_log("startd", "Refusing claim of pslot")
    assert job.finish(within=30).starts == 1


@pytest.mark.requirement("CLAIM-35")
@pytest.mark.config(
    "execute",
    SLOT_TYPE_1="100%",
    SLOT_TYPE_1_PARTITIONABLE=True,
    SLOT_TYPE_1_START="TARGET.Filler =!= true",
    NUM_SLOTS_TYPE_1=1,
    SLOT_TYPE_2="100%",
    SLOT_TYPE_2_PARTITIONABLE=True,
    SLOT_TYPE_2_BACKFILL=True,
    SLOT_TYPE_2_START="TARGET.Filler =?= true",
    SLOT_TYPE_2_PREEMPT='size(ResourceConflict ?: "") > 0',
    NUM_SLOTS_TYPE_2=1,
)
def test_backfill_slot_has_what_the_primary_slot_leaves_and_yields_to_it(lab, execute):
    filler = lab.submit.start_job(request_cpus=2, **{"MY.Filler": True})
    assert slot_of(execute, filler) == has(BackfillSlot=True, Cpus=2)
    fitting = lab.submit.start_job(request_cpus=1)
    assert slot_of(execute, fitting) == has(BackfillSlot=ABSENT)
    eventually(execute.slots, any_has(SlotType="Partitionable", BackfillSlot=True, Cpus=1))
    assert filler.events() == [Submitted, Executing]

    crowding = lab.submit.start_job(request_cpus=2)

    eventually(filler.events, [Submitted, Executing, Evicted])
    lab.submit.tool("condor_rm", filler.id)
    assert [job.finish().starts for job in (crowding, fitting)] == [1, 1]
    eventually(execute.slots, count(2) & all_have(Cpus=4, Memory=4096))
