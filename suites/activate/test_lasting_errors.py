"""Mistakes in a job that no other attempt would cure."""

import pytest

from crosswind.testing import HELD, Held, all_have, count, eventually, has, includes, matching

pytestmark = pytest.mark.activate

MISTAKES = {
    "input": {"transfer_input_files": "input, lost"},
    "output": {"transfer_output_files": "unmade"},
    # The job's input is random bytes.
    "program": {"executable": "input"},
}


@pytest.mark.requirement("ACT-08")
@pytest.mark.parametrize(
    ("mistake", "code", "culprit", "starts"),
    [("input", 13, "lost", 0), ("output", 12, "unmade", 1), ("program", 6, "Failed to execute", 0)],
    ids=MISTAKES,
)
def test_job_is_held_with_the_code_and_cause_of_its_mistake(lab, mistake, code, culprit, starts):
    job = lab.submit.start_job(seconds=0, **MISTAKES[mistake])

    eventually(job.events, includes(Held))

    eventually(job.ad, has(JobStatus=HELD, HoldReasonCode=code, HoldReason=matching(culprit)))
    assert job.runs() == count(starts)


@pytest.mark.requirement("ACT-22")
@pytest.mark.parametrize("mistake", MISTAKES)
@pytest.mark.pool_time
def test_slot_of_a_held_job_is_freed_without_a_time_out(lab, execute, mistake):
    job = lab.submit.start_job(seconds=0, **MISTAKES[mistake])

    eventually(job.events, includes(Held))

    # Short of KILLING_TIMEOUT, after which the startd ends the starter by force.
    eventually(execute.slots, all_have(State="Unclaimed"), within=20)
