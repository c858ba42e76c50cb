import pytest

from crosswind.testing import eventually, has, matching

pytestmark = [pytest.mark.flocking, pytest.mark.topology("flocked")]


@pytest.mark.vm
@pytest.mark.requirement("FLOCK-01")
def test_job_runs_in_the_flock_pool_when_home_has_no_slot(lab, execute):
    job = lab.submit.start_job()

    eventually(job.ad, has(RemotePool=matching(lab["away-cm"].fqdn)))
    assert job.finish().host == execute.name


@pytest.mark.requirement("FLOCK-01")
@pytest.mark.topology("flocked", submit={"platform": "other"}, home_cm={"platform": "other"})
def test_job_flocks_to_a_pool_of_another_architecture(lab, execute):
    report = lab.submit.start_job(on=execute).finish()

    assert report.machine == execute.platform.machine != lab.submit.platform.machine
