"""When the schedd lets a job start, and when it stops one."""

from datetime import UTC, datetime

import pytest

from crosswind.testing import (
    HELD,
    IDLE,
    LINUX,
    RUNNING,
    Evicted,
    Executing,
    Reconnected,
    Submitted,
    all_have,
    always,
    any_has,
    at_least,
    count,
    eventually,
    has,
    includes,
)

pytestmark = [pytest.mark.jobs, pytest.mark.applies(platforms=LINUX)]


@pytest.mark.requirement("JOB-40")
def test_condor_now_gives_a_job_the_slot_of_one_other_or_the_slots_of_two(lab, execute):
    one, two, three = lab.submit.start_jobs(3, request_memory=1280)
    slots = [eventually(job.ad, has(JobStatus=RUNNING))["RemoteHost"] for job in (one, two, three)]
    for job in (one, two, three):
        job.wait_until_running()
    small, large = (lab.submit.start_job(request_memory=size) for size in (1280, 2560))
    assert lab.submit.try_tool("condor_now", small.id, one.id, user="bob").status != 0

    lab.submit.tool("condor_now", small.id, one.id, user="alice")
    small.wait_until_running()
    assert small.ad() == has(RemoteHost=slots[0])

    lab.submit.tool("condor_now", large.id, two.id, three.id, user="alice")
    large.wait_until_running()
    assert execute.direct_slots() == any_has(JobId=large.id, Memory=2560)
    assert execute.log("startd", "coalescing complete") == count(2)
    assert [job.events() for job in (one, two, three)] == [[Submitted, Executing, Evicted]] * 3


@pytest.mark.requirement("JOB-40")
def test_claim_goes_back_when_the_startd_cannot_be_asked_to_merge_slots(lab, faults, execute):
    vacated = lab.submit.start_job(request_cpus=4)
    vacated.wait_until_running()
    urgent = lab.submit.start_job(request_cpus=4, priority=1)

    with faults.reset(lab.submit, execute, at="COALESCE_SLOTS"):
        lab.submit.tool("condor_now", urgent.id, vacated.id, user="alice")
        urgent.wait_until_running()

    assert lab.connections(lab.submit, execute, at="REQUEST_CLAIM") == count(at_least(2))
    assert [urgent.finish().starts, vacated.finish().starts] == [1, 2]


@pytest.mark.requirement("JOB-41")
@pytest.mark.config(
    "execute", SLOT_TYPE_1="25%", SLOT_TYPE_1_PARTITIONABLE=False, NUM_SLOTS_TYPE_1=4
)
@pytest.mark.config("submit", MAX_JOBS_RUNNING=2, START_VANILLA_UNIVERSE="JOB.RequestMemory < 200")
def test_schedd_runs_no_more_jobs_than_its_limit_and_none_that_it_bars(lab):
    barred = lab.submit.start_job(request_memory=256)
    jobs = lab.submit.start_jobs(3)
    eventually(lambda: [job for job in jobs if Executing in job.events()], count(2))
    always(lab.submit.queue, count(2, JobStatus=RUNNING), seconds=3)

    lab.submit.reconfig(MAX_JOBS_RUNNING=1)
    eventually(lab.submit.queue, count(1, JobStatus=RUNNING))
    for job in jobs:
        job.let_finish()
    assert sorted(job.finish().starts for job in jobs) == [1, 1, 2]
    always(barred.events, [Submitted], seconds=3)

    lab.submit.reconfig(START_VANILLA_UNIVERSE="SLOT.Cpus > 0")
    assert barred.finish().starts == 1


@pytest.mark.requirement("JOB-47")
@pytest.mark.config(MAX_JOBS_RUNNING=2)
def test_limit_on_running_jobs_holds_for_the_rest_of_a_partitionable_slot(lab):
    jobs = lab.submit.start_jobs(4)

    def started():
        return [job for job in jobs if Executing in job.events()]

    eventually(started, count(at_least(2)))
    always(started, count(2), seconds=4, what="jobs that have started")


@pytest.mark.requirement("JOB-48")
@pytest.mark.topology("one-slot")
@pytest.mark.config(START_VANILLA_UNIVERSE="JOB.Barred =!= true")
def test_job_that_the_schedd_bars_does_not_take_over_a_claim(lab, execute):
    barred, allowed = lab.submit.start_job(**{"+Barred": True}), lab.submit.start_job()
    allowed.finish()

    eventually(lambda: barred.runs() or execute.direct_slots() == all_have(State="Unclaimed"))
    assert barred.runs() == [], "the barred job ran on the claim of the other"


@pytest.mark.requirement("JOB-42")
@pytest.mark.config(
    MAX_CONCURRENT_DOWNLOADS=1,
    # The throttle on disk load starts at one transfer, and would queue the second by itself.
    FILE_TRANSFER_DISK_LOAD_THROTTLE="",
    BYTES_REQUIRED_TO_QUEUE_FOR_TRANSFER=0,
    TRANSFER_IO_REPORT_INTERVAL=1,
    # The ad must be sent while the transfer lasts.
    SCHEDD_INTERVAL=5,
)
def test_output_waits_in_the_transfer_queue_behind_a_slow_transfer(lab, faults, execute):
    def schedd():
        return lab.submit.ads("schedd")

    slow = lab.submit.start_job(input_bytes=4_000_000)
    slow.wait_until_running()
    waiting = lab.submit.start_job(input_bytes=1_000_000)
    waiting.wait_until_running()
    narrow = faults.bandwidth(
        execute, lab.submit, at="FILETRANS_DOWNLOAD", times=1, kilobytes_per_second=20
    )
    slow.let_finish()
    eventually(schedd, all_have(TransferQueueNumDownloading=1))
    waiting.let_finish()
    eventually(schedd, all_have(TransferQueueNumDownloading=1, TransferQueueNumWaitingToDownload=1))
    assert waiting.stdout() == ""

    narrow.heal()

    assert [slow.finish().starts, waiting.finish().starts] == [1, 1]
    moved = {f"FileTransfer{way}Bytes": at_least(1_000_000) for way in ("Upload", "Download")}
    eventually(schedd, all_have(TransferQueueNumWaitingToDownload=0, **moved))


@pytest.mark.requirement("JOB-43")
def test_deferred_jobs_start_no_sooner_than_their_time_and_not_long_after(lab, faults):
    due = int(lab.clock.time()) + 12
    deferred = lab.submit.start_job(deferral_time=due, deferral_window=600)
    # Had it been submitted with this time, its requirements would keep it from any slot.
    missed = lab.submit.start_job(hold=True)
    lab.submit.tool("condor_qedit", missed.id, "DeferralTime", due - 600)
    lab.submit.tool("condor_release", missed.id)
    year = datetime.now(UTC).year
    schedule = {"cron_minute": 30, "cron_hour": 4, "cron_day_of_month": 1, "cron_month": 7}
    yearly = lab.submit.start_job(**schedule)

    assert deferred.wait_until_running().started == at_least(due)
    eventually(missed.ad, has(JobStatus=HELD, HoldReasonCode=20))
    assert missed.runs() == []
    dates = [datetime(each, 7, 1, 4, 30, tzinfo=UTC).timestamp() for each in (year, year + 1)]
    scheduled = has(JobStatus=IDLE, DeferralTime=min(date for date in dates if date > due))
    assert yearly.ad() == scheduled

    lab.submit.tool("condor_qedit", yearly.id, "DeferralTime", 1)
    faults.kill(lab.submit, "schedd")
    eventually(yearly.ad, scheduled)


@pytest.mark.requirement("JOB-44")
@pytest.mark.config(STARTER_INITIAL_UPDATE_INTERVAL=1)
def test_graceful_shutdown_vacates_only_the_jobs_without_a_lease(lab, execute):
    leased, unleased = lab.submit.start_job(), lab.submit.start_job(job_lease_duration="undefined")
    leased.wait_until_running()
    unleased.wait_until_running()
    eventually(lambda: lab.submit.ads("schedd"))

    lab.submit.stop(fast=False)

    eventually(execute.direct_slots, count(1, State="Claimed") & any_has(JobId=leased.id))
    eventually(lambda: lab.submit.ads("schedd"), count(0))
    lab.start(lab.submit)
    eventually(leased.events, includes(Reconnected))
    assert [leased.finish().starts, unleased.finish().starts] == [1, 2]


@pytest.mark.requirement("JOB-49")
@pytest.mark.topology("single", worker=None)
def test_schedd_that_shuts_down_withdraws_its_submitter_ads(lab):
    def submitters():
        return lab.manager.status("-submitters")

    lab.submit.start_job()
    lab.submit.start_job(user="bob")
    eventually(submitters, count(2))

    lab.submit.stop(fast=False)

    eventually(lambda: lab.submit.ads("schedd"), count(0))
    eventually(submitters, count(0), within=10)
