"""A submitter's flock level is the number of FLOCK_TO pools that are asked to run its jobs."""

import pytest

from crosswind.testing import (
    ABSENT,
    DEFAULT,
    EMPTY,
    LINUX,
    all_have,
    always,
    between,
    count,
    eventually,
    has,
    matching,
)

pytestmark = [
    pytest.mark.flocking,
    pytest.mark.topology("flock-chain"),
    pytest.mark.applies(platforms=LINUX),
    # A short interval would raise the level by itself, whatever the negotiators answered.
    pytest.mark.config("submit", SCHEDD_INTERVAL=DEFAULT),
]
without_home_negotiator = pytest.mark.config("home-cm", DAEMON_LIST="MASTER COLLECTOR")


def submitters(manager):
    return manager.status("-submitters")


@pytest.mark.requirement("FLOCK-02")
def test_job_that_can_run_at_home_is_offered_to_no_other_pool(lab, execute):
    job = lab.submit.start_job()

    assert job.wait_until_running().host == execute.name
    assert job.ad() == has(RemoteHost=matching(execute.fqdn), RemotePool=ABSENT)
    assert submitters(lab["near"]) == submitters(lab["far"]) == EMPTY

    assert lab.submit.start_job(on=lab["near"]).finish().host == "near"


@pytest.mark.requirement("FLOCK-03")
def test_later_pool_is_asked_only_for_what_earlier_ones_turn_down(lab):
    near, far = lab["near"], lab["far"]

    assert lab.submit.start_job(on=[near, far]).wait_until_running().host == "near"
    always(lambda: lab.connections(far, lab.submit), EMPTY, seconds=2)
    assert submitters(far) == EMPTY

    assert lab.submit.start_job(on=far).finish().host == "far"


@pytest.mark.requirement("FLOCK-03")
@pytest.mark.config("submit", FLOCK_TO="far.lab.test, near.lab.test", SCHEDD_INTERVAL=3)
@pytest.mark.applies(timers=["short"])
def test_order_of_the_list_decides_and_the_schedd_ad_shows_it(lab):
    near, far = lab["near"], lab["far"]

    assert lab.submit.start_job(on=[near, far]).wait_until_running().host == "far"
    only_far = matching(rf"^<\[?{far.address}\]?:[^,]*$")
    eventually(lambda: lab.submit.ads("schedd"), all_have(EffectiveFlockList=only_far))


@pytest.mark.requirement("FLOCK-04")
@pytest.mark.config("submit", FLOCK_INCREMENT=2)
@pytest.mark.config("near", DAEMON_LIST="MASTER COLLECTOR STARTD")
def test_increment_of_two_brings_in_both_pools_at_once(lab):
    # One step at a time would wait ten minutes for the first pool, which has no negotiator.
    job = lab.submit.start_job(on=lab["far"])

    assert job.finish().host == "far"
    assert submitters(lab["near"]) == count(1)


@pytest.mark.requirement("FLOCK-05")
@pytest.mark.config("submit", MIN_FLOCK_LEVEL=1)
@without_home_negotiator
def test_pools_up_to_the_minimum_level_need_no_refusal_at_home(lab):
    job = lab.submit.start_job()

    assert job.finish().host == "near"
    assert submitters(lab["far"]) == EMPTY


@pytest.mark.requirement("FLOCK-06")
@pytest.mark.parametrize(
    "minimum", [0, pytest.param(1, marks=pytest.mark.config("submit", MIN_FLOCK_LEVEL=1))]
)
def test_level_falls_to_the_minimum_once_home_meets_the_demand(lab, execute, minimum):
    lab.submit.start_job(on=lab["far"]).wait_until_running()

    lab.submit.start_job(on=execute).wait_until_running()

    fall = lab.submit.wait_for_log("schedd", "Decreasing flock level")
    assert fall.text == matching(f"to {minimum} from 2")
    eventually(lambda: submitters(lab["far"]), all_have(IdleJobs=0, RunningJobs=1))


@pytest.mark.requirement("FLOCK-07")
@pytest.mark.config("submit", SCHEDD_INTERVAL=5)
@without_home_negotiator
@pytest.mark.applies(timers=["short"])
def test_level_rises_after_two_intervals_without_a_negotiator(lab):
    job = lab.submit.start_job()

    assert job.finish().host == "near"
    rise = lab.submit.log("schedd", "Increasing flock level")[0]
    # The schedd looks once an interval, so it may notice only after three.
    assert rise.time - job.event_log()[0].time == between(2 * 5 - 1, 3 * 5 + 7)
    assert lab.connections(lab["near"], lab.submit, at="NEGOTIATE")[0].opened > rise.time


@pytest.mark.requirement("FLOCK-09")
@pytest.mark.config("submit", SCHEDD_INTERVAL=3)
def test_every_pool_knows_the_schedd_and_only_pools_in_use_its_submitters(lab, execute):
    near, far = lab["near"], lab["far"]
    eventually(lambda: lab.submit.ads("schedd", at=far), count(1))
    eventually(lambda: lab.submit.ads("schedd", at=near), count(1))
    assert submitters(near) == EMPTY

    lab.submit.start_jobs(2, on=near)
    lab.submit.start_job(on=execute)

    eventually(lambda: submitters(near), all_have(RunningJobs=2, IdleJobs=0))
    eventually(lambda: submitters(lab.manager), all_have(RunningJobs=1, IdleJobs=0))
