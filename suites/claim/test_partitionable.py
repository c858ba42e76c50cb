"""Claims on a partitionable slot, which has 4 cores and 4096 MB in every lab."""

import pytest

from crosswind.testing import (
    RUNNING,
    Executing,
    always,
    any_has,
    at_least,
    count,
    eventually,
    includes,
)

pytestmark = pytest.mark.claim


@pytest.mark.requirement("CLAIM-22")
def test_claim_carves_out_a_dynamic_slot_and_gives_it_back(lab, execute):
    job = lab.submit.start_job(request_cpus=3, request_memory=300)

    child = any_has(SlotType="Dynamic", State="Claimed", Cpus=3, Memory=384)
    parent = any_has(SlotType="Partitionable", Cpus=1, Memory=4096 - 384, NumDynamicSlots=1)
    eventually(execute.slots, count(2) & child & parent)

    job.finish()
    whole = any_has(SlotType="Partitionable", Cpus=4, Memory=4096, NumDynamicSlots=0)
    eventually(execute.slots, count(1) & whole)


@pytest.mark.requirement("CLAIM-23")
@pytest.mark.config(NEGOTIATOR_INTERVAL=600)
@pytest.mark.parametrize(
    "filled",
    [
        pytest.param(4, id="default"),
        pytest.param(1, marks=pytest.mark.config(CLAIM_PARTITIONABLE_LEFTOVERS=False), id="off"),
    ],
)
def test_leftovers_let_one_cycle_fill_the_slot(lab, faults, execute, filled):
    lab.manager.wait_for_log("negotiator", "Finished Negotiation Cycle")
    jobs = lab.submit.start_jobs(5)
    eventually(lambda: lab.manager.status("-submitters"), any_has(IdleJobs=5))

    # A new negotiator runs one cycle at once.
    faults.restart(lab.manager, "negotiator")

    eventually(lab.submit.queue, count(filled, JobStatus=RUNNING))
    always(lab.submit.queue, count(filled, JobStatus=RUNNING), seconds=3)
    eventually(execute.slots, count(filled, SlotType="Dynamic", Activity="Busy"))
    assert [job.finish().starts for job in jobs] == [1] * 5


@pytest.mark.requirement("DEF-3423")
@pytest.mark.incident(ticket=3423)
@pytest.mark.parametrize(("resource", "amount"), [("Memory", 300.5), ("Disk", 5000.5)])
@pytest.mark.pool_time
def test_fractional_request_gets_a_slot_that_is_large_enough(lab, execute, resource, amount):
    # condor_submit would round a plain number.
    job = lab.submit.start_job(**{f"request_{resource.lower()}": f"{amount} * 1"})
    eventually(lambda: lab.connections(lab.submit, execute, "REQUEST_CLAIM"))

    eventually(job.events, includes(Executing), within=20, what="events after the first claim")

    eventually(execute.direct_slots, count(1, SlotType="Dynamic", **{resource: at_least(amount)}))
    assert job.finish().starts == 1
