import pytest

from crosswind.testing import (
    COMPLETED,
    Executing,
    all_have,
    count,
    eventually,
    has,
    includes,
)

from .mixes import on_previous

pytestmark = pytest.mark.upgrade


def assert_pool_works(lab, execute):
    assert execute.slots() == all_have(CondorVersion=includes(execute.version))
    schedd = all_have(CondorVersion=includes(lab.submit.version))
    eventually(lambda: lab.submit.ads("schedd"), schedd)

    jobs = lab.submit.start_jobs(2, request_cpus=4, exit_code=3, input_bytes=1_000_000)

    pair = f"negotiator {lab.manager.version} and startd {execute.version}"
    cycles, what = 30 + lab.clock.allowance, f"a job's events with {pair}"
    eventually(jobs[0].events, includes(Executing), within=cycles, what=what)
    for job in jobs:
        report = job.finish()
        assert (report.starts, report.exit_code) == (1, 3)
    claims = len(lab.connections(lab.submit, execute, at="REQUEST_CLAIM"))
    assert claims == 1, f"schedd {lab.submit.version} made {claims} claims on {execute.version}"
    eventually(jobs[-1].ad, has(JobStatus=COMPLETED, ExitCode=3, NumJobStarts=1))
    eventually(execute.slots, count(1) & all_have(State="Unclaimed", Cpus=4))


@pytest.mark.requirement("UPG-01")
@on_previous("single", "cm", "submit", "worker")
def test_pool_works_with_one_role_left_on_the_previous_build(lab, execute, mix):
    assert_pool_works(lab, execute)


@pytest.mark.requirement("UPG-02")
@on_previous("single", "submit+worker", "cm+worker", "cm+submit")
def test_pool_works_with_one_role_moved_to_the_candidate(lab, execute, mix):
    assert_pool_works(lab, execute)


@pytest.mark.requirement("UPG-03")
@on_previous("flocked", "home-cm+submit", "away-cm+worker")
def test_job_flocks_between_versions(lab, execute, mix):
    job = lab.submit.start_job()

    eventually(job.ad, has(RemotePool=includes(lab["away-cm"].fqdn)))
    assert job.finish().starts == 1
    eventually(execute.slots, all_have(State="Unclaimed"))
