"""From a job's end back to an idle claim."""

import pytest

from crosswind.testing import Executing, Submitted, Terminated, all_have, eventually, for_version

pytestmark = [pytest.mark.activate, pytest.mark.topology("one-slot")]

DEACTIVATIONS = ("DEACTIVATE_CLAIM", "DEACTIVATE_CLAIM_FORCIBLY", "DEACTIVATE_CLAIM_JOB_DONE")
COMMAND = {">=24.7": "DEACTIVATE_CLAIM_JOB_DONE", "": "DEACTIVATE_CLAIM_FORCIBLY"}
ACTIVITIES = {">=25.11": ["Idle", "Busy", "Cleaning", "Idle"], "": ["Idle", "Busy", "Idle"]}


@pytest.mark.requirement("ACT-18")
def test_shadow_deactivates_the_claim_and_the_slot_is_idle_again(lab, execute):
    job = lab.submit.start_job(keep_claim_idle=600)
    job.wait_until_running()
    assert lab.connections(at=DEACTIVATIONS) == []

    job.finish()

    eventually(execute.direct_slots, all_have(State="Claimed", Activity="Idle"))
    sent = eventually(lambda: lab.connections(lab.submit, execute, at=DEACTIVATIONS))
    assert [each.name for each in sent] == [for_version(execute.version, COMMAND)]
    claimed = [move.new for move in execute.transitions() if move.new.startswith("Claimed")]
    assert claimed == [f"Claimed/{each}" for each in for_version(execute.version, ACTIVITIES)]


@pytest.mark.requirement("ACT-19")
def test_job_completes_although_its_deactivation_is_reset(lab, faults, execute):
    fault = faults.reset(lab.submit, execute, at=DEACTIVATIONS)
    job = lab.submit.start_job(exit_code=5)

    report = job.finish()

    assert (report.starts, report.exit_code) == (1, 5)
    assert job.events() == [Submitted, Executing, Terminated]
    eventually(execute.slots, all_have(State="Unclaimed"))
    assert fault.hits() == 1
