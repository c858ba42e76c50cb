"""Incident A: slots advertise and match, but every claim request fails, cycle after cycle."""

import pytest

from crosswind.testing import IDLE, Executing, Submitted, Terminated, all_have, eventually, has

pytestmark = [
    pytest.mark.claim,
    pytest.mark.incident(case="A"),
    pytest.mark.requirement("INC-A"),
    pytest.mark.parametrize(
        "platforms",
        [
            "alike",
            pytest.param("mixed", marks=pytest.mark.topology("mixed", neighbour=None)),
        ],
    ),
    pytest.mark.usefixtures("platforms"),
]

#: Trust by host name. The startd looks a caller's name up afresh every few seconds.
BY_NAME = pytest.mark.config(
    "execute", **{"STARTD.ALLOW_DAEMON": "*/*.lab.test"}, DNS_CACHE_REFRESH=3
)


def expect_waiting(job, execute):
    __tracebackhide__ = True
    eventually(job.ad, has(JobStatus=IDLE, NumJobStarts=0))
    assert job.events() == [Submitted]
    eventually(execute.direct_slots, all_have(State="Unclaimed"))


def expect_one_run(job, execute):
    __tracebackhide__ = True
    report = job.finish()
    assert (report.starts, report.machine) == (1, execute.platform.machine)
    assert job.events() == [Submitted, Executing, Terminated]
    eventually(execute.slots, all_have(State="Unclaimed"))


def test_job_outlasts_claim_requests_that_are_reset(lab, faults, execute):
    with faults.reset(lab.submit, execute, at="REQUEST_CLAIM") as fault:
        job = lab.submit.start_job(on=execute)
        fault.wait_for_hits(3)
        expect_waiting(job, execute)
        reset = lab.submit.dialect.errno["reset"]
        assert lab.submit.log("schedd", rf"{execute.fqdn}.*errno ?= ?{reset}")
        assert lab.submit.log("schedd", rf"REQUEST_CLAIM.*{execute.fqdn}")

    expect_one_run(job, execute)


@BY_NAME
@pytest.mark.config(SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION=False)
def test_job_outlasts_a_wrong_reverse_name_without_match_passwords(lab, faults, execute):
    with faults.dns_mismatch(lab.submit, seen_by=execute):
        job = lab.submit.start_job(on=execute)
        execute.wait_for_log("startd", rf"PERMISSION DENIED .*{lab.submit.address}.*REQUEST_CLAIM")
        expect_waiting(job, execute)
        assert execute.log("startd", r"stranger\.lab\.test"), "the log does not give the bad name"

    expect_one_run(job, execute)


@BY_NAME
def test_wrong_reverse_name_does_no_harm_with_match_passwords(lab, faults, execute):
    faults.dns_mismatch(lab.submit, seen_by=execute)

    expect_one_run(lab.submit.start_job(on=execute), execute)
