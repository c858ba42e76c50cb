"""What users, the administrator and policy can do to the queue, and what of it lasts."""

import pytest

from crosswind.testing import (
    ABSENT,
    HELD,
    IDLE,
    LINUX,
    PRESENT,
    REMOVED,
    Aborted,
    Held,
    Released,
    Submitted,
    all_have,
    always,
    count,
    eventually,
    has,
    includes,
    matching,
)

pytestmark = [
    pytest.mark.jobs,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("single", worker=None),
]


def crash_schedd(lab, faults):
    """Returns when the next schedd answers."""
    faults.kill(lab.submit, "schedd")
    eventually(lambda: lab.submit.try_tool("condor_q").status, 0)


def submit_again(lab, job, *commands, user="alice"):
    """Tries the job's submit file with these further commands."""
    arguments = ["job.sub", "log=/dev/null", *commands]
    return lab.submit.try_tool("condor_submit", *arguments, user=user, cwd=job.submission.folder)


@pytest.mark.requirement("JOB-30")
def test_only_the_owner_holds_releases_and_removes_an_idle_job(lab):
    job = lab.submit.start_job(leave_in_queue=True)
    bobs = lab.submit.start_job(user="bob")

    for tool, options, after in [
        ("condor_hold", ["-reason", "lunch"], has(JobStatus=HELD, HoldReason=matching("^lunch"))),
        ("condor_release", [], has(JobStatus=IDLE, HoldReason=ABSENT, LastHoldReasonCode=1)),
        ("condor_rm", [], has(JobStatus=REMOVED, RemoveReason=matching("alice"))),
    ]:
        before = job.ad()["JobStatus"]
        assert lab.submit.try_tool(tool, job.id, user="bob").status == 1
        assert job.ad() == has(JobStatus=before)
        lab.submit.tool(tool, *options, "-constraint", "true", user="alice")
        eventually(job.ad, after)
        assert bobs.ad() == has(JobStatus=IDLE)

    eventually(job.events, [Submitted, Held, Released, Aborted])
    assert lab.submit.queue() == count(2)
    lab.submit.tool("condor_rm", "-forcex", job.id, user="alice")
    eventually(lab.submit.queue, all_have(Owner="bob"))


@pytest.mark.requirement("JOB-31")
@pytest.mark.config(
    PERIODIC_EXPR_INTERVAL=1,
    SYSTEM_PERIODIC_HOLD='Site =?= "hold"',
    SYSTEM_PERIODIC_HOLD_REASON='"by the site"',
    SYSTEM_PERIODIC_HOLD_SUBCODE=7,
    SYSTEM_PERIODIC_RELEASE='Site =?= "release"',
    SYSTEM_PERIODIC_REMOVE='Site =?= "remove"',
)
def test_periodic_policy_of_the_job_and_of_the_system_acts_on_idle_jobs(lab):
    policy = {f"periodic_{act}": f'Own =?= "{act}"' for act in ("hold", "release", "remove")}
    own, site, spared = lab.submit.start_jobs(3, periodic_hold_reason='"by myself"', **policy)

    def step(act, wanted):
        lab.submit.tool("condor_qedit", own.id, "Own", f'"{act}"')
        lab.submit.tool("condor_qedit", site.id, "Site", f'"{act}"')
        eventually(lambda: [own.ad(), site.ad()], all_have(JobStatus=wanted))

    step("hold", HELD)
    assert own.ad() == has(HoldReason="by myself", HoldReasonCode=3)
    assert site.ad() == has(HoldReason="by the site", HoldReasonCode=26, HoldReasonSubCode=7)
    step("release", IDLE)
    step("remove", REMOVED)

    eventually(lab.submit.queue, count(1))
    assert [own.events(), site.events()] == [[Submitted, Held, Released, Aborted]] * 2
    assert spared.events() == [Submitted]


@pytest.mark.requirement("JOB-32")
@pytest.mark.topology("one-slot")
@pytest.mark.config(PERIODIC_EXPR_INTERVAL=1)
def test_owner_reorders_and_edits_jobs_and_the_edit_reaches_a_running_one(lab):
    running, earlier, later = lab.submit.start_jobs(3, periodic_hold="Colour =?= 2")
    running.wait_until_running()
    lab.submit.start_job(user="bob", hold=True)

    lab.submit.tool("condor_prio", "-p", 5, later.id, user="alice")
    assert lab.submit.try_tool("condor_qedit", later.id, "Colour", 3, user="bob").status == 1
    assert lab.submit.try_tool("condor_qedit", later.id, "Owner", '"bob"', user="alice").status == 1
    assert later.ad() == has(JobPrio=5, Colour=ABSENT, Owner="alice")
    lab.submit.tool("condor_qedit", "-constraint", "ProcId > 0", "Colour", 1, user="alice")
    assert [job.ad().get("Colour") for job in (running, earlier, later)] == [None, 1, 1]

    # While a job runs, its shadow and not the schedd applies its policy.
    lab.submit.tool("condor_qedit", "-forward", running.id, "Colour", 2, user="alice")
    eventually(running.ad, has(JobStatus=HELD, HoldReasonCode=3))
    later.wait_until_running()
    assert earlier.events() == [Submitted]


@pytest.mark.requirement("JOB-33")
@pytest.mark.config(QUEUE_CLEAN_INTERVAL=3)
def test_queue_is_whole_after_a_compaction_of_its_log_and_a_crash(lab, faults):
    def log():
        return lab.submit.host.read(f"{lab.submit.host.home}/spool/job_queue.log")

    first, second = lab.submit.start_jobs(2, **{"+Note": '"keep me"'})
    gone = lab.submit.start_job(**{"+Note": '"drop me"'})
    assert log() == includes(b"keep me", b"drop me")
    lab.submit.tool("condor_hold", second.id)
    lab.submit.tool("condor_rm", gone.id)
    eventually(lambda: b"drop me" in log(), False)

    crash_schedd(lab, faults)

    assert lab.submit.queue() == count(2) & all_have(Note="keep me")
    assert [job.ad()["JobStatus"] for job in (first, second)] == [IDLE, HELD]
    assert lab.submit.start_job().id == "3.0"


@pytest.mark.requirement("JOB-36")
def test_disabled_user_cannot_submit_even_after_a_crash_until_enabled(lab, faults):
    alices, bobs = lab.submit.start_job(), lab.submit.start_job(user="bob")
    alice, bob = alices.ad()["User"], bobs.ad()["User"]
    lab.submit.tool("condor_qusers", "-user", bob, "-edit", 'Department="Maths"')
    lab.submit.tool("condor_qusers", "-disable", alice, bob, "-reason", "see the admin")

    crash_schedd(lab, faults)
    lab.submit.tool("condor_qusers", "-enable", bob)
    lab.submit.try_tool("condor_qusers", "-enable", alice, user="alice")

    records = lab.submit.tool("condor_qusers", "-af:t", "Owner", "Department", "DisableReason")
    assert records.splitlines() == ["alice\tundefined\tsee the admin", "bob\tMaths\tundefined"]
    assert submit_again(lab, bobs, user="bob").status == 0
    refused = submit_again(lab, alices)
    assert (refused.status, refused.stderr) == (1, matching("see the admin"))


@pytest.mark.requirement("JOB-50")
@pytest.mark.incident(ticket="HTCONDOR-2850")
def test_refusal_of_one_user_does_not_fail_the_next_submission_of_another(lab):
    alices, bobs = lab.submit.start_job(), lab.submit.start_job(user="bob")
    lab.submit.tool("condor_qusers", "-disable", alices.ad()["User"])
    assert submit_again(lab, alices).status == 1

    done = submit_again(lab, bobs, user="bob")

    assert done.status == 0, f"bob was refused: {' '.join(done.stderr.split())}"


@pytest.mark.requirement("JOB-37")
@pytest.mark.config(
    JOB_TRANSFORM_NAMES="Tag",
    JOB_TRANSFORM_Tag="REQUIREMENTS RequestMemory > 200\nSET Large true",
    SUBMIT_REQUIREMENT_NAMES="Limit Advice",
    SUBMIT_REQUIREMENT_Limit="RequestMemory <= 1000",
    SUBMIT_REQUIREMENT_Limit_REASON='"too large"',
    SUBMIT_REQUIREMENT_Advice="Large =!= true",
    SUBMIT_REQUIREMENT_Advice_REASON='"may wait long"',
    SUBMIT_REQUIREMENT_Advice_IS_WARNING=True,
)
def test_new_jobs_are_transformed_and_checked_by_the_rules_now_in_force(lab):
    small, large = (lab.submit.start_job(request_memory=size) for size in (100, 500))
    assert [small.ad(), large.ad()] == [has(Large=ABSENT), has(Large=True)]
    assert ["may wait long" in job.submission.warnings for job in (small, large)] == [False, True]
    refused = submit_again(lab, small, "-append", "request_memory=2000")
    assert (refused.status, refused.stderr) == (1, matching("too large"))
    assert lab.submit.queue() == count(2)

    lab.submit.reconfig(SUBMIT_REQUIREMENT_NAMES="", JOB_TRANSFORM_Tag="SET Seen true")

    eventually(lambda: submit_again(lab, small, "-append", "request_memory=2000").status, 0)
    assert lab.submit.queue() == count(1, RequestMemory=2000, Seen=True, Large=ABSENT)


@pytest.mark.requirement("JOB-38")
@pytest.mark.config(USE_JOBSETS=True)
def test_job_set_gathers_its_clusters_outlasts_a_crash_and_goes_with_its_last_job(lab, faults):
    def sets():
        return sorted(lab.submit.query("condor_q", "-allusers", "-jobset"), key=str)

    first = lab.submit.start_job(jobset="study", **{"JOBSET.Topic": '"wind"'})
    second = lab.submit.start_job(jobset="study")
    assert first.ad() == has(JobSetId=PRESENT) & has(JobSetId=second.ad().get("JobSetId"))
    lab.submit.tool("condor_hold", second.id)
    eventually(sets, [has(JobSetName="study", Topic="wind", NumIdle=1, NumHeld=1)])

    crash_schedd(lab, faults)

    eventually(sets, [has(JobSetName="study", Topic="wind", NumIdle=1, NumHeld=1)])
    lab.submit.tool("condor_rm", first.id)
    eventually(lab.submit.queue, count(1))
    always(sets, count(1), seconds=1)
    lab.submit.tool("condor_rm", second.id)
    eventually(sets, count(0))
