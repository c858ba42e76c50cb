"""Attributes that a slot takes from its job, from other slots, or from an administrator."""

import pytest

from crosswind.testing import (
    ABSENT,
    LINUX,
    Submitted,
    all_have,
    any_has,
    between,
    count,
    eventually,
    has,
    includes,
)

pytestmark = [pytest.mark.ads, pytest.mark.applies(platforms=LINUX)]


@pytest.mark.requirement("ADS-40")
@pytest.mark.config(
    "execute",
    SLOT_TYPE_1="50%",
    SLOT_TYPE_1_PARTITIONABLE=False,
    NUM_SLOTS_TYPE_1=2,
    STARTD_JOB_ATTRS="Project",
    STARTD_SLOT_ATTRS="Activity",
    STARTD_ATTRS="Neighbour NeighbourWorks",
    Neighbour='SlotEval("slot1", Activity)',
    NeighbourWorks='SlotEval("slot1", Activity) == "Busy"',
    START='SlotID == 1 || slot1_Activity == "Busy"',
)
def test_slots_see_the_listed_attributes_of_their_job_and_of_each_other(lab, execute):
    follower = lab.submit.start_job(requirements="SlotID == 2")
    lab.manager.wait_for_log("negotiator", f"Rejected {follower.id} ")

    labels = {"MY.Project": '"wind"', "MY.Unlisted": 1}
    leader = lab.submit.start_job(requirements="SlotID == 1", **labels)

    first = has(Project="wind", Unlisted=ABSENT, slot2_Activity="Busy")
    eventually(execute.slots, [first, has(Project=ABSENT, slot1_Activity="Busy", Neighbour="Busy")])
    assert lab.manager.status("-constraint", "NeighbourWorks") == count(2)
    assert [job.finish().starts for job in (follower, leader)] == [1, 1]
    eventually(execute.slots, all_have(Project=ABSENT, slot1_Activity="Idle", Neighbour="Idle"))
    assert lab.manager.status("-constraint", "NeighbourWorks") == []


@pytest.mark.requirement("ADS-41")
@pytest.mark.config(
    "execute",
    STARTD_LATCH_EXPRS="HalfFull",
    HalfFull="Cpus <= TotalSlotCpus / 2",
    STARTD_JOB_ATTRS="Project",
    STARTD_PARTITIONABLE_SLOT_ATTRS="Project",
)
def test_partitionable_slot_lists_its_children_and_dates_a_latched_change(lab, execute):
    small = lab.submit.start_job(**{"MY.Project": '"wind"'})
    small.wait_until_running()
    eventually(execute.slots, any_has(ChildProject=["wind"], HalfFullValue=False))

    large = lab.submit.start_job(request_cpus=2, **{"MY.Project": '"rain"'})

    started = large.wait_until_running().started
    (submitted,) = large.event_log(Submitted)
    latched = {"HalfFullValue": True, "HalfFullTime": between(submitted.time - 1, started + 3)}
    eventually(execute.slots, any_has(ChildCpus=[1, 2], ChildProject=["wind", "rain"], **latched))


@pytest.mark.requirement("ADS-42")
def test_update_of_the_machine_ad_lasts_until_the_startd_restarts(lab, faults, execute):
    job = lab.submit.start_job(requirements="TARGET.Repaired =?= true")
    lab.manager.wait_for_log("negotiator", f"Rejected {job.id} ")
    update = f"{execute.host.scratch}/update"
    execute.host.write(update, b'Repaired = true\nHasJava = false\nJavaOfflineReason = "no JVM"\n')

    execute.tool("condor_update_machine_ad", update)

    assert job.finish().starts == 1
    execute.reconfig(STARTD_ATTRS="Edition", Edition=2)
    offline = all_have(OfflineUniverses=includes("Java"), JavaOfflineReason="no JVM")
    eventually(execute.slots, offline & all_have(Edition=2, Repaired=True))
    faults.restart(execute, "startd")
    eventually(execute.slots, all_have(Edition=2, Repaired=ABSENT, JavaOfflineReason=ABSENT))
