import pytest

from crosswind.testing import RUNNING, Submitted, all_have, eventually, has

pytestmark = pytest.mark.claim


@pytest.mark.vm
@pytest.mark.requirement("CLAIM-07")
def test_job_is_matched_again_after_its_claim_request_is_reset(lab, faults, execute):
    with faults.reset(lab.submit, execute, at="REQUEST_CLAIM") as fault:
        job = lab.submit.start_job(on=execute)
        fault.wait_for_hits(2)
        assert job.events() == [Submitted]

    eventually(job.ad, has(JobStatus=RUNNING))
    assert job.finish().starts == 1
    eventually(execute.slots, all_have(State="Unclaimed"))
