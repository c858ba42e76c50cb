"""Hosts whose date is wrong, jumps, or passes a moment that programs get wrong."""

from datetime import UTC, datetime

import pytest

from crosswind.testing import (
    LINUX,
    Executing,
    Submitted,
    all_have,
    always,
    at_least,
    between,
    count,
    eventually,
)

pytestmark = [
    pytest.mark.timers,
    pytest.mark.variant(timers="default", network="ipv4", security="idtokens"),
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("one-slot"),
]
either_way = pytest.mark.parametrize("back", [False, True], ids=["ahead", "back"])

HOUR = 3600


def moment(*fields):
    return datetime(*fields, tzinfo=UTC).timestamp()


@pytest.mark.requirement("TIME-20")
@pytest.mark.unstarted("execute")
# A pool password has no date in it, as a token or a certificate has.
@pytest.mark.variant(security="password")
@either_way
def test_host_with_a_skewed_date_stays_advertised_and_runs_jobs(lab, faults, execute, back):
    faults.clock_step(execute, seconds=2 * HOUR, back=back)
    lab.start(execute)
    job = lab.submit.start_job()
    job.wait_until_running()

    always(execute.slots, count(1), seconds=1900)

    (slot,) = execute.slots()
    assert abs(slot["MyCurrentTime"] - slot["LastHeardFrom"]) == between(2 * HOUR - 5, 2 * HOUR + 5)
    assert job.finish().starts == 1


@pytest.mark.requirement("TIME-21")
@pytest.mark.parametrize("role", ["execute", "submit"])
@either_way
def test_running_job_outlives_a_small_step_of_the_date(lab, faults, role, back):
    job = lab.submit.start_job()
    job.wait_until_running()
    always(job.events, [Submitted, Executing], seconds=600)

    faults.clock_step(lab[role], seconds=500, back=back)

    always(job.events, [Submitted, Executing], seconds=900)
    assert job.finish().starts == 1
    assert lab[role].log("master", "Restarting all daemons") == []


@pytest.mark.requirement("TIME-22")
@either_way
def test_master_restarts_its_daemons_after_a_large_step(lab, faults, execute, back):
    (before,) = execute.slots()
    always(execute.slots, count(1), seconds=HOUR)

    faults.clock_step(execute, seconds=3000, back=back)

    execute.wait_for_log("master", "jumped .* Restarting all daemons")
    eventually(
        lambda: {s["DaemonStartTime"] for s in execute.slots()} - {before["DaemonStartTime"]}
    )
    assert lab.submit.start_job().finish().host == execute.name


@pytest.mark.requirement("TIME-23")
@pytest.mark.unstarted
@pytest.mark.config(
    **{f"{each}_ENVIRONMENT": '"TZ=CET-1CEST,M3.5.0,M10.5.0/3"' for each in ("SCHEDD", "STARTD")}
)
@pytest.mark.parametrize(
    ("change", "four_o_clock"),
    [
        pytest.param(moment(2036, 3, 30, 1), moment(2036, 3, 30, 2), id="spring"),
        pytest.param(moment(2036, 10, 26, 1), moment(2036, 10, 26, 3), id="autumn"),
    ],
)
def test_jobs_keep_their_time_across_a_change_of_summer_time(lab, change, four_o_clock):
    lab.clock.set_date(change - 600)
    lab.start()
    job = lab.submit.start_job()
    nightly = lab.submit.start_job(cron_minute=0, cron_hour=4)
    job.wait_until_running()
    assert lab.clock.time() < change

    always(job.events, [Submitted, Executing], seconds=change + 600 - lab.clock.time())

    assert job.finish().starts == 1
    assert nightly.ad()["DeferralTime"] == four_o_clock


@pytest.mark.requirement("TIME-24")
@pytest.mark.unstarted
def test_running_job_outlives_january_2038(lab, execute):
    lab.clock.set_date(2**31 - 1200)
    lab.start()
    job = lab.submit.start_job()
    job.wait_until_running()
    assert lab.clock.time() < 2**31

    always(job.events, [Submitted, Executing], seconds=2**31 + 900 - lab.clock.time())

    assert job.finish().starts == 1
    assert job.ad()["RemoteWallClockTime"] == between(900, 2200)
    eventually(execute.slots, all_have(MyCurrentTime=at_least(2**31)))
