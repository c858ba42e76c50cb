"""The shadow applies a job's own policy, while the job runs and when it ends."""

import pytest

from crosswind.testing import (
    COMPLETED,
    HELD,
    LINUX,
    REMOVED,
    Aborted,
    Disconnected,
    Evicted,
    Executing,
    Held,
    Program,
    Submitted,
    Terminated,
    all_have,
    at_least,
    count,
    eventually,
    excludes,
    has,
    includes,
    matching,
)

from ..lifecycle.notes import note_path, notes
from .recovery import RECONNECTABLE
from .steering import expect_notes, order, start_steered

pytestmark = [
    pytest.mark.activate,
    pytest.mark.applies(platforms=LINUX),
    # The schedd evaluates the same expressions, and would hide a shadow that does not.
    pytest.mark.config("submit", MAIL=Program("mailer"), **{"SCHEDD.PERIODIC_EXPR_INTERVAL": 0}),
]


def mail(lab):
    return "\n".join(notes(lab.submit, "mail"))


@pytest.mark.requirement("ACT-36")
def test_exit_code_decides_between_another_run_a_hold_and_completion(lab):
    job = start_steered(
        lab,
        on_exit_remove="ExitCode == 0",
        on_exit_hold="ExitCode == 4",
        on_exit_hold_reason='"the licence is gone"',
        on_exit_hold_subcode=42,
        notification="always",
    )

    order(job, "exit", 3)
    job.wait_until_running(starts=2)
    assert job.event_log(Evicted)[0].text == matching(r"was requeued .*\(return value 3\)")

    order(job, "exit", 4)
    held = has(HoldReason="the licence is gone", HoldReasonCode=3, HoldReasonSubCode=42)
    eventually(job.ad, has(JobStatus=HELD) & held)
    eventually(lambda: mail(lab), matching("(?s)put on hold.*the licence is gone"))

    lab.submit.tool("condor_release", job.id)
    assert job.finish().starts == 3
    eventually(job.ad, has(JobStatus=COMPLETED, ExitCode=0, NumJobStarts=3))
    eventually(lambda: mail(lab), matching("exited normally with status 0"))


@pytest.mark.requirement("ACT-37")
def test_periodic_policy_acts_on_a_running_job_once_an_edit_makes_it_true(lab, execute):
    policy = {f"periodic_{verb}": f'Verdict =?= "{verb}"' for verb in ("hold", "remove")}
    held, removed, spared = lab.submit.start_jobs(3, notification="always", **policy)
    for job in (held, removed, spared):
        job.wait_until_running()

    for job, verdict in ((held, "hold"), (removed, "remove"), (spared, "neither")):
        lab.submit.tool("condor_qedit", "-forward", job.id, "Verdict", f'"{verdict}"')

    eventually(held.ad, has(JobStatus=HELD, HoldReasonCode=3, HoldReason=matching("PeriodicHold")))
    eventually(removed.ad, has(JobStatus=REMOVED, RemoveReason=matching("PeriodicRemove")))
    eventually(held.events, [Submitted, Executing, Held])
    eventually(removed.events, [Submitted, Executing, Aborted])
    eventually(lambda: mail(lab), matching("(?s)is being removed.*PeriodicRemove"))
    eventually(lambda: execute.processes("starter"), count(1))
    assert spared.finish().starts == 1


@pytest.mark.requirement("ACT-38")
@pytest.mark.config("submit", **{"SHADOW.PERIODIC_EXPR_INTERVAL": 2})
def test_job_is_held_when_it_has_used_its_allowed_duration(lab, faults, execute):
    # The time that input takes counts towards the job's duration, but not towards its execution.
    faults.latency(execute, lab.submit, at="FILETRANS_UPLOAD", seconds=0.5)
    spared = lab.submit.start_job(allowed_job_duration=600, allowed_execute_duration=600)
    limited = {
        46: lab.submit.start_job(allowed_job_duration=8),
        47: lab.submit.start_job(allowed_execute_duration=8),
    }

    for code, job in limited.items():
        job.wait_until_running()
        ad = eventually(job.ad, has(JobStatus=HELD, HoldReasonCode=code), within=25)
        since = "JobCurrentStartDate" if code == 46 else "JobCurrentStartExecutingDate"
        assert ad["EnteredCurrentStatus"] - ad[since] == at_least(8)
    assert spared.finish().starts == 1


@pytest.mark.requirement("ACT-39")
@RECONNECTABLE
def test_job_that_policy_holds_while_it_is_disconnected_does_not_run_on(lab, faults, execute):
    job = start_steered(lab, periodic_hold="Overdue =?= true")
    with faults.reset(lab.submit, execute, at="CA_CMD"):
        faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")
        eventually(job.events, includes(Disconnected))

        lab.submit.tool("condor_qedit", "-forward", job.id, "Overdue", "true")
        expect_notes(job, "got SIGTERM")
        order(job, "exit", 0)

    eventually(job.ad, has(JobStatus=HELD, HoldReasonCode=3))
    eventually(execute.daemons, excludes("starter"))
    eventually(execute.slots, all_have(State="Unclaimed"))


@pytest.mark.requirement("ACT-40")
@pytest.mark.config("submit", SHADOW_TEST_JOB_CLEANUP_RETRY=True, SHADOW_JOB_CLEANUP_RETRY_DELAY=3)
def test_end_of_a_job_outlasts_a_failed_update_and_the_death_of_its_shadow(lab, faults):
    # A shadow mails after it has recorded the end. It is stuck there while a long letter is unread.
    letter = {"notification": "complete", "email_attributes": "Pad", "MY.Pad": f'"{"x" * 10**5}"'}
    lab.submit.host.write(note_path(lab.submit, "mail-hangs"), b"")
    job = lab.submit.start_job(seconds=0, exit_code=7, **letter)
    assert job.wait_until_ended().time - job.runs()[0].last_beat == at_least(2)

    faults.kill(lab.submit, "shadow")
    lab.submit.host.remove(note_path(lab.submit, "mail-hangs"))

    eventually(job.ad, has(JobStatus=COMPLETED, ExitCode=7))
    assert [each.text for each in job.event_log(Terminated)] == [matching("return value 7")] * 2
    assert job.runs() == count(1)


@pytest.mark.requirement("ACT-41")
def test_death_by_a_signal_is_reported_and_its_core_comes_back(lab):
    plain, dumping = (start_steered(lab, coresize=size) for size in (0, 10**8))

    order(plain, "raise", "USR2")
    order(dumping, "raise", "ABRT")

    assert plain.wait_until_ended().text == matching(r"\(signal 12\) \(0\) No core file")
    eventually(plain.ad, has(JobStatus=COMPLETED, ExitBySignal=True, ExitSignal=12))
    assert dumping.wait_until_ended().text == matching(rf"\(signal 6\) .*/core\.{dumping.id}")
    assert dumping.read(f"core.{dumping.id}")[:4] == b"\x7fELF"
