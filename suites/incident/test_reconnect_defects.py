"""Defects that turn one reset of a job's control channel into lost work."""

import pytest

from crosswind.testing import LINUX, Reconnected, always, eventually, includes, matching

from ..activate.recovery import RECONNECTABLE, RECONNECTED, expect_termination

pytestmark = [pytest.mark.incident, RECONNECTABLE]


@pytest.mark.requirement("DEF-D1", "ACT-10")
def test_output_is_transferred_after_a_reconnect(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")
    eventually(job.events, RECONNECTED)

    job.let_finish()

    expect_termination(lab, job, after=RECONNECTED)
    assert job.finish().starts == 1


@pytest.mark.requirement("DEF-D3")
# 23.9 reads the `?:` in 25.14's default with another precedence, and then matches no such slot.
@pytest.mark.config("execute", CATALOG_SPACE=0)
@pytest.mark.parametrize(
    "builds",
    [
        "one-build",
        pytest.param("previous-execute", marks=pytest.mark.topology(worker={"build": "previous"})),
        pytest.param("previous-submit", marks=pytest.mark.topology(submit={"build": "previous"})),
    ],
)
def test_job_with_an_empty_stream_runs_on_after_a_reconnect(lab, faults, execute, builds):
    job = lab.submit.start_job(stream_error=True)
    job.wait_until_running()

    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")

    eventually(job.events, includes(Reconnected))
    always(lambda: lab.submit.log("shadow", "CONDOR_write: invalid len"), [], seconds=2)
    always(job.events, RECONNECTED, seconds=2)


@pytest.mark.requirement("DEF-STREAM")
@pytest.mark.applies(platforms=LINUX)
def test_streamed_output_is_not_repeated_after_a_reconnect(lab, faults, execute):
    job = lab.submit.start_job(stream_output=True)
    job.wait_until_running()
    before = eventually(job.stdout, matching(r"user=\w+\n"))

    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")

    eventually(job.events, RECONNECTED)
    always(job.stdout, before, seconds=3)
