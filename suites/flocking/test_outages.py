import pytest

from crosswind.testing import (
    LINUX,
    Executing,
    Submitted,
    Terminated,
    all_have,
    always,
    at_most,
    count,
    eventually,
    includes,
)

pytestmark = [pytest.mark.flocking, pytest.mark.topology("flocked")]


@pytest.mark.requirement("FLOCK-08")
@pytest.mark.topology("flock-chain")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config("submit", SCHEDD_INTERVAL=9)
@pytest.mark.unstarted("submit")
@pytest.mark.pool_time
def test_pool_with_an_unreachable_collector_is_passed_over(lab, faults):
    faults.block(lab.submit, lab["near"], how="refuse")
    lab.start()
    job = lab.submit.start_job(on=lab["far"])

    tried = lab.submit.wait_for_log("schedd", "Increasing flock level")
    passed_over = lab["far"].wait_for_log("collector", "Submitt.* Inserting")

    # The next update is one interval away. Giving up on a silent pool takes more than two.
    waited = passed_over.time - tried.time
    assert waited == at_most(2 * 9 - 1), f"the second pool had no submitter for {waited:.0f} s"
    assert job.finish().host == "far"


@pytest.mark.requirement("FLOCK-17")
def test_flocked_job_finishes_with_both_managers_gone(lab, faults):
    job = lab.submit.start_job()
    job.wait_until_running()

    for manager in lab.all("manager"):
        faults.power_off(manager)

    assert job.finish().starts == 1
    assert job.events() == [Submitted, Executing, Terminated]


@pytest.mark.requirement("FLOCK-18")
@pytest.mark.pool_time
def test_flocking_resumes_after_the_flock_collector_is_killed(lab, faults, execute):
    away = lab["away-cm"]
    eventually(lambda: lab.submit.ads("schedd", at=away), count(1))

    faults.kill(away, "collector")

    assert lab.submit.start_job().finish().host == execute.name
    assert lab.submit.ads("schedd", at=away) == count(1)


@pytest.mark.requirement("FLOCK-18")
@pytest.mark.unstarted("submit")
def test_flock_pool_is_used_once_its_name_resolves(lab, faults, execute):
    with faults.dns_missing(lab["away-cm"], reverse=False, seen_by=lab.submit) as fault:
        lab.start()
        job = lab.submit.start_job()
        fault.wait_for_hits()
        lab.submit.wait_for_log("schedd", "Increasing flock level")
        assert job.events() == [Submitted]

    eventually(job.events, includes(Executing), within=20 + lab.clock.allowance)
    assert job.finish().host == execute.name


@pytest.mark.requirement("DEF-3751")
@pytest.mark.incident(ticket=3751)
@pytest.mark.config("submit", SCHEDD_INTERVAL=1, SCHEDD_MIN_INTERVAL=1, MIN_FLOCK_LEVEL=1)
@pytest.mark.config("away-cm", DAEMON_LIST="MASTER COLLECTOR")
@pytest.mark.pool_time
def test_negotiator_can_use_an_ad_that_is_several_short_intervals_old(lab, faults):
    def starts_or_failures():
        return job.event_log(Executing) or away.log("negotiator", "Failed to send NEGOTIATE")

    away = lab["away-cm"]
    job = lab.submit.start_job()
    eventually(lambda: away.status("-submitters"), all_have(IdleJobs=1))
    # The session in that ad is all that the flock pool's negotiator can show to the schedd.
    faults.block(lab.submit, away, established=True, how="refuse")
    always(job.events, [Submitted], seconds=4)

    away.reconfig(DAEMON_LIST="MASTER COLLECTOR NEGOTIATOR")

    first, *_ = eventually(starts_or_failures)
    assert Executing in job.events(), f"the schedd's session was gone: {first}"
