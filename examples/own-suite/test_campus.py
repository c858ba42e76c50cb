import pytest

from crosswind.testing import IDLE, always, has

pytestmark = pytest.mark.topology("campus.toml")


@pytest.mark.requirement("SITE-01")
def test_reserved_host_runs_only_its_project(lab):
    stranger = lab.submit.start_job(on=lab["reserved"])
    member = lab.submit.start_job(on=lab["reserved"], **{"+Project": '"physics"'})

    assert member.finish().host == "reserved"
    always(stranger.ad, has(JobStatus=IDLE), seconds=3)


@pytest.mark.requirement("SITE-02")
def test_job_waits_out_a_closed_port(lab, faults):
    with faults.block(lab.submit, lab["common"], ports=9618, how="refuse") as fault:
        job = lab.submit.start_job(on=lab["common"])
        fault.wait_for_hits(1)
        assert job.runs() == []

    assert job.finish().starts == 1
