import pytest

from crosswind.testing import ABSENT, EMPTY, Submitted, all_have, always, eventually, has, matching

pytestmark = [pytest.mark.flocking, pytest.mark.topology("flocked")]


@pytest.mark.vm
@pytest.mark.requirement("FLOCK-01")
def test_job_runs_in_the_flock_pool_when_home_has_no_slot(lab, execute):
    job = lab.submit.start_job()

    eventually(job.ad, has(RemotePool=matching(lab["away-cm"].fqdn)))
    eventually(lambda: lab.submit.ads("schedd"), all_have(TotalFlockedJobs=1))
    assert job.finish().host == execute.name
    eventually(job.ad, has(LastRemotePool=matching(lab["away-cm"].fqdn), RemotePool=ABSENT))


@pytest.mark.requirement("FLOCK-01")
@pytest.mark.topology("flocked", submit={"platform": "other"}, home_cm={"platform": "other"})
def test_job_flocks_to_a_pool_of_another_architecture(lab, execute):
    report = lab.submit.start_job(on=execute).finish()

    assert report.machine == execute.platform.machine != lab.submit.platform.machine


@pytest.mark.requirement("FLOCK-19")
def test_submitter_ads_count_the_jobs_that_run_in_other_pools(lab):
    def counts_at_home_and_away():
        ads = [ad for manager in lab.all("manager") for ad in manager.status("-submitters")]
        return [ad["FlockedJobs"] for ad in ads]

    lab.submit.start_job().wait_until_running()
    eventually(lambda: lab["away-cm"].status("-submitters"), all_have(RunningJobs=1))

    eventually(counts_at_home_and_away, [1, 0], within=5)


@pytest.mark.requirement("FLOCK-10")
@pytest.mark.topology("flock-mutual")
@pytest.mark.config("west-submit", FLOCK_TO="", SCHEDD_INTERVAL=1)
def test_each_direction_needs_its_own_flock_list(lab):
    east, west = lab["east"], lab["west"]
    eastbound = lab["west-submit"].start_job(on=east)

    assert lab["east-submit"].start_job(on=west).finish().host == "west"
    always(eastbound.events, [Submitted], seconds=3)
    assert lab["west-submit"].ads("schedd", at=east) == EMPTY

    lab["west-submit"].reconfig(FLOCK_TO=east.fqdn)

    assert eastbound.finish().host == "east"


@pytest.mark.requirement("FLOCK-14")
@pytest.mark.parametrize("negotiators", [1, 3], ids=["shorter", "longer"])
@pytest.mark.config("submit", FLOCK_COLLECTOR_HOSTS="$(FLOCK_TO), home-cm.lab.test")
@pytest.mark.config("submit", MIN_FLOCK_LEVEL=1)
@pytest.mark.unstarted("submit")
def test_flock_lists_of_unequal_length_turn_flocking_off(lab, execute, negotiators):
    lab.submit.configure(FLOCK_NEGOTIATOR_HOSTS=", ".join(["$(FLOCK_TO)"] * negotiators))
    lab.start()
    job = lab.submit.start_job()

    assert lab.submit.log("schedd", "Flocking disabled")
    always(job.events, [Submitted], seconds=4)
    assert lab["away-cm"].status("-submitters") == EMPTY

    lab.submit.reconfig(FLOCK_NEGOTIATOR_HOSTS="$(FLOCK_COLLECTOR_HOSTS)")

    assert job.finish().host == execute.name
