import pytest

from crosswind.testing import Held, Submitted, eventually, has, matching

pytestmark = [
    pytest.mark.matching,
    pytest.mark.config("execute", STARTD_ATTRS="ExitWith", ExitWith=7),
]


@pytest.mark.requirement("MATCH-04")
def test_attribute_of_the_matched_slot_is_put_into_the_job(lab, execute):
    job = lab.submit.start_job(exit_code="$$(ExitWith)")

    assert job.finish().exit_code == 7
    eventually(job.ad, has(MATCH_ExitWith=7))


@pytest.mark.requirement("MATCH-06")
def test_job_is_held_when_the_slot_lacks_the_attribute(lab, execute):
    job = lab.submit.start_job(exit_code="$$(NoSuchAttribute)")

    eventually(job.events, [Submitted, Held])

    assert job.ad() == has(HoldReason=matching("NoSuchAttribute"))
    assert job.runs() == []
    assert lab.submit.start_job(exit_code="$$(ExitWith)").finish().exit_code == 7
