"""What a schedd tells of its jobs and of itself."""

import pytest

from crosswind.testing import (
    LINUX,
    Program,
    all_have,
    at_least,
    count,
    eventually,
    has,
)

pytestmark = [pytest.mark.jobs, pytest.mark.applies(platforms=LINUX)]


@pytest.mark.requirement("JOB-45")
def test_schedd_answers_another_host_about_its_history_and_groups_of_jobs(lab, execute):
    def ask(tool, *arguments):
        return execute.query(tool, "-name", lab.submit.fqdn, *arguments)

    done = lab.submit.start_job(exit_code=3)
    done.finish()
    lab.submit.start_jobs(3, request_memory=8000)
    lab.submit.start_jobs(2, request_memory=9000, request_cpus=4)
    eventually(lab.submit.queue, count(5) & all_have(AutoClusterId=at_least(0)))

    assert ask("condor_history") == [has(ClusterId=1, ExitCode=3)]
    for grouping in (["-autocluster"], ["-group-by", "-attributes", "RequestMemory"]):
        groups = ask("condor_q", "-allusers", *grouping)
        assert sorted((ad["RequestMemory"], ad["JobCount"]) for ad in groups) == [
            (8000, 3),
            (9000, 2),
        ]
    own = [has(Name=lab.submit.fqdn, TotalJobAds=5)]
    eventually(lambda: execute.status("-schedd", "-direct", lab.submit.fqdn), own)
    eventually(lambda: execute.status("-submitters"), all_have(IdleJobs=5, WeightedIdleJobs=11))


@pytest.mark.requirement("JOB-46")
@pytest.mark.config(
    "submit",
    STATISTICS_TO_PUBLISH="SCHEDD:2",
    SCHEDD_CRON_JOBLIST="health",
    SCHEDD_CRON_HEALTH_EXECUTABLE=Program("cron-healthy"),
    SCHEDD_CRON_HEALTH_PERIOD=5,
    SCHEDD_COLLECT_STATS_BY_Who="Owner",
    SCHEDD_COLLECT_STATS_FOR_Large="RequestMemory > 200",
)
def test_schedd_ad_has_cron_output_and_statistics_by_kind_of_job(lab):
    for user, memory in [("alice", 128), ("alice", 128), ("bob", 256)]:
        lab.submit.start_job(user=user, request_memory=memory).finish()

    totals = {"JobsCompleted": 3, "JobsSubmitted": 3, "LargeJobsCompleted": 1}
    owners = {"Who_alice_JobsCompleted": 2, "Who_bob_JobsCompleted": 1}
    eventually(lambda: lab.submit.ads("schedd"), [has(SiteHealthy=True, **totals, **owners)])

    lab.submit.reconfig(SCHEDD_COLLECT_STATS_FOR_Large="")
    eventually(lambda: lab.submit.ads("schedd"), [has(LargeJobsCompleted=None, **owners)])


@pytest.mark.requirement("JOB-51")
@pytest.mark.topology("one-slot")
@pytest.mark.config(
    STATISTICS_TO_PUBLISH="SCHEDD:2", SCHEDD_COLLECT_STATS_FOR_Large="RequestMemory > 200"
)
def test_job_is_not_counted_with_one_submitted_just_before_its_end(lab):
    small = lab.submit.start_job()
    small.wait_until_running()
    large = lab.submit.start_job(request_memory=256)

    small.finish()
    large.wait_until_running()

    (ad,) = eventually(lambda: lab.submit.ads("schedd"), all_have(JobsCompleted=1))
    counted = ad["LargeJobsCompleted"]
    assert counted == 0, f"LargeJobsCompleted is {counted} while the only large job runs"
