"""Whose jobs a claim may run."""

import pytest

from crosswind.testing import LINUX, Submitted, all_have, count, eventually, matching

pytestmark = [
    pytest.mark.claim,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("one-slot"),
]


@pytest.mark.requirement("CLAIM-30")
def test_claim_runs_its_users_later_job_but_not_another_users_earlier_one(lab, execute):
    first = lab.submit.start_job()
    first.wait_until_running()
    other, later = lab.submit.start_job(user="bob"), lab.submit.start_job()

    first.finish()

    later.wait_until_running()
    assert other.events() == [Submitted]
    assert lab.connections(lab.submit, execute, at="REQUEST_CLAIM") == count(1)
    later.finish()
    other.wait_until_running()
    assert lab.connections(lab.submit, execute, at="REQUEST_CLAIM") == count(2)
    eventually(execute.slots, all_have(RemoteUser=matching("^bob@"), JobId=other.id))
    assert other.finish().starts == 1
