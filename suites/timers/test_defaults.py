"""HTCondor's timers at their defaults. Each test records the seconds that it measured."""

from itertools import pairwise

import pytest

from crosswind.testing import (
    EMPTY,
    LINUX,
    Disconnected,
    Evicted,
    ReconnectFailed,
    all_have,
    at_least,
    between,
    count,
    eventually,
    includes,
)

pytestmark = [
    pytest.mark.timers,
    pytest.mark.variant(timers="default", network="ipv4", security="idtokens"),
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("one-slot"),
]

LEASE = 2400


@pytest.fixture
def measured(record_property):
    def record(seconds):
        record_property("pool seconds", seconds)
        return seconds

    return record


def eviction(execute):
    def moves():
        return [each for each in execute.transitions() if each.new.startswith("Preempting")]

    return eventually(moves, within=2 * LEASE, what="moves to Preempting")[0]


@pytest.mark.requirement("TIME-01")
def test_idle_startd_updates_its_ad_every_five_minutes(lab, execute, measured):
    def heard_after(moment):
        (slot,) = eventually(execute.slots, all_have(LastHeardFrom=at_least(moment + 1)))
        return slot["LastHeardFrom"]

    first = heard_after(lab.clock.time() + 60)

    assert measured(heard_after(first) - first) == between(295, 305)


@pytest.mark.requirement("TIME-02")
def test_ad_of_a_silent_startd_goes_after_15_to_30_minutes(lab, faults, execute, measured):
    faults.partition(execute, lab.manager)
    (last,) = execute.slots()

    gone = lab.manager.wait_for_log("collector", f"stale ad: .*{last['Name']}", within=1800)

    assert measured(gone.time - last["LastHeardFrom"]) == between(900, 1805)
    assert execute.slots() == EMPTY


@pytest.mark.requirement("TIME-03")
def test_negotiator_begins_a_cycle_every_minute(lab, measured):
    cycles = eventually(lambda: lab.manager.log("negotiator", "Started Negotiation"), count(7))

    gaps = [later.time - earlier.time for earlier, later in pairwise(cycles[1:])]
    assert measured(sum(gaps) / len(gaps)) == between(59, 62)


@pytest.mark.requirement("TIME-04")
def test_idle_claim_ends_one_lease_after_its_last_keep_alive(lab, faults, execute, measured):
    # CLAIM_WORKLIFE would end the claim before the default lease did.
    lab.submit.start_job(keep_claim_idle=LEASE, job_lease_duration=600).finish()
    *_, renewal = eventually(
        lambda: [each for each in lab.connections(execute, lab.submit, at="ALIVE") if each.ended]
    )

    faults.block(execute, lab.submit, how="refuse")

    assert measured(eviction(execute).time - renewal.opened) == between(598, 610)


@pytest.mark.requirement("TIME-05")
def test_job_runs_on_for_40_minutes_without_its_submit_host(lab, faults, execute, measured):
    job = lab.submit.start_job()
    job.wait_until_running()

    faults.freeze(lab.submit, "schedd")
    faults.kill(lab.submit, "shadow")
    faults.power_off(lab.submit)
    lost = execute.wait_for_log("starter", "Lost connection to shadow")

    eventually(execute.direct_slots, all_have(State="Unclaimed"), within=LEASE)
    assert measured(job.runs()[0].last_beat - lost.time) == between(LEASE - 60, LEASE + 10)


@pytest.mark.requirement("TIME-06")
def test_shadow_notices_a_silent_partition_after_six_minutes(lab, faults, execute, measured):
    job = lab.submit.start_job()
    job.wait_until_running()

    faults.partition(lab.submit, execute)

    # Later data is the starter's, which the partition drops.
    (standing,) = lab.connections(lab.submit, execute, at="ACTIVATE_CLAIM")
    (noticed, *_) = eventually(lambda: job.event_log(Disconnected), within=1200)
    # The idle time, and then five probes 5 s apart.
    silence = measured(noticed.time - standing.last_data)
    assert silence == between(360, 420), f"noticed after {silence:.0f} s"


@pytest.mark.requirement("TIME-07")
def test_shadow_tries_for_40_minutes_to_reconnect(lab, faults, execute, measured):
    job = lab.submit.start_job()
    job.wait_until_running()

    faults.block(lab.submit, execute, how="refuse")
    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")

    lost, given_up = eventually(
        lambda: job.event_log(Disconnected, ReconnectFailed), count(2), within=LEASE
    )
    assert measured(given_up.time - lost.time) == between(LEASE - 60, LEASE + 10)


@pytest.mark.requirement("TIME-08")
@pytest.mark.topology("flocked")
@pytest.mark.config("home-cm", DAEMON_LIST="MASTER COLLECTOR")
def test_job_flocks_after_ten_minutes_without_a_negotiator(lab, execute, measured):
    job = lab.submit.start_job()

    rise = lab.submit.wait_for_log("schedd", "Increasing flock level", within=900)

    assert measured(rise.time - job.event_log()[0].time) == between(600, 920)
    assert job.finish().host == execute.name


@pytest.mark.requirement("TIME-09")
def test_master_waits_ever_longer_to_restart_a_daemon(faults, execute, measured):
    for _ in range(8):
        execute.wait_for_log("startd", rf"PID = {execute.process('startd').pid}\b")
        faults.kill(execute, "startd")
    execute.process("startd")

    restarts = execute.restarts("startd")
    assert [each.promised for each in restarts] == [9 + 2**number for number in range(8)]
    assert measured(sum(each.waited for each in restarts)) == between(327 - 8, 327 + 8)


@pytest.mark.requirement("TIME-10")
def test_job_that_ignores_a_vacate_is_killed_after_ten_minutes(lab, faults, execute, measured):
    job = lab.submit.start_job(kill_sig="SIGWINCH")
    job.wait_until_running()

    faults.vacate(execute)

    killing = execute.wait_for_log("startd", "max vacate time expired")
    assert measured(killing.time - eviction(execute).time) == between(599, 610)
    eventually(job.events, includes(Evicted))
    assert job.runs()[0].last_beat == between(killing.time - 5, killing.time + 5)
