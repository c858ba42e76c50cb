"""Ads and events say what is so."""

import pytest

from crosswind.testing import (
    EMPTY,
    LINUX,
    NOT_EMPTY,
    PRESENT,
    Submitted,
    all_have,
    count,
    eventually,
    has,
)

pytestmark = pytest.mark.ads


@pytest.mark.requirement("DEF-3456")
@pytest.mark.incident(ticket=3456)
@pytest.mark.config("submit", START_LOCAL_UNIVERSE="TotalLocalJobsRunning < 1")
@pytest.mark.pool_time
def test_submitter_ad_counts_running_and_idle_local_jobs(lab):
    def submitters():
        return lab.manager.status("-submitters")

    jobs = lab.submit.start_jobs(
        3, on=lab.submit, universe="local", requirements=None, transfer_input_files=None
    )
    jobs[0].wait_until_running()

    eventually(
        submitters, all_have(LocalJobsRunning=1, LocalJobsIdle=2), within=20 + lab.clock.allowance
    )


@pytest.mark.requirement("DEF-2819")
@pytest.mark.incident(ticket=2819)
@pytest.mark.topology("one-slot")
def test_match_with_an_offline_slot_is_noted_in_its_ad(lab, execute):
    ad = lab.manager.tool("condor_status", "-long").strip()
    execute.stop()
    eventually(execute.slots, EMPTY)
    path = f"{lab.manager.host.scratch}/offline.ad"
    lab.manager.host.write(path, f"{ad}\nOffline = true\n".encode())
    lab.manager.tool("condor_advertise", "UPDATE_STARTD_AD", path)
    eventually(execute.slots, count(1, Offline=True))

    job = lab.submit.start_job()

    def match_or_crash():
        noted = [slot for slot in execute.slots() if slot == has(MachineLastMatchTime=PRESENT)]
        return lab.manager.problems() or noted

    eventually(match_or_crash, NOT_EMPTY)
    assert lab.manager.problems() == []
    assert job.events() == [Submitted]


@pytest.mark.requirement("DEF-3047")
@pytest.mark.incident(ticket=3047)
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config("execute", STARTD_NAME="second")
def test_event_log_names_the_slot_as_the_collector_does(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    slot = job.ad()["RemoteHost"]

    assert "@second@" in slot
    eventually(execute.slots, count(1, Name=slot))
    text = " ".join(event.text for event in job.event_log())
    logged = text.partition("SlotName: ")[2].split()[0]
    assert logged == slot, f"the event log calls {slot} {logged}"
