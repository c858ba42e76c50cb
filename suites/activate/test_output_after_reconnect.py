"""A job runs on, and its output is whole, after its control channel was reset."""

import pytest

from crosswind.testing import (
    LINUX,
    EventKind,
    Reconnected,
    always,
    at_least,
    count,
    eventually,
    includes,
    matching,
)

from .recovery import RECONNECTABLE, RECONNECTED, expect_termination

pytestmark = [pytest.mark.activate, RECONNECTABLE]


@pytest.mark.requirement("DEF-REPLY")
@pytest.mark.incident(finding="reconnect-reply-lost")
def test_reconnect_is_tried_again_after_the_starters_reply_is_lost(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    # With the starter's first update, the startd can locate it at the first CA_CMD.
    eventually(lambda: job.event_log(EventKind.ImageSize))
    faults.lose_reply(lab.submit, execute, at="CA_CMD", nth=2, times=1)

    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")

    eventually(job.events, count(at_least(len(RECONNECTED))))
    assert lab.connections(lab.submit, execute, "CA_CMD")[1].endpoint.startswith("slot")
    assert job.events() == RECONNECTED, f"the shadow gave up: {job.event_log()[-1]}"


@pytest.mark.requirement("DEF-TAIL")
@pytest.mark.incident(finding="streamed-output-cut-short")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config(RECONNECT_BACKOFF_CEILING=1)
def test_job_that_exits_while_disconnected_loses_none_of_its_streamed_output(lab, faults, execute):
    job = lab.submit.start_job(stream_output=True, chatty=True)
    job.wait_until_running()
    pid = next(each.pid for each in execute.host.processes() if job.key in each.command)

    with faults.reset(lab.submit, execute, at="CA_CMD") as fault:
        # A new shadow is spared D1, which would run the job again.
        faults.kill(lab.submit, "schedd")
        execute.wait_for_log("starter", "Streaming i/o handler disconnecting")
        # 55 kB, which the job's pipe holds without blocking.
        execute.host.check("sh", "-c", f"seq 11000 >/proc/{pid}/fd/1")
        job.let_finish()
        execute.wait_for_log("starter", "Process exited")
        fault.wait_for_hits(1)

    assert job.finish().starts == 1


@pytest.mark.requirement("DEF-D1", "ACT-10")
@pytest.mark.incident(finding="D1")
def test_output_is_transferred_after_a_reconnect(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")
    eventually(job.events, RECONNECTED)

    job.let_finish()

    expect_termination(lab, job, after=RECONNECTED)
    assert job.finish().starts == 1


@pytest.mark.requirement("DEF-D3")
@pytest.mark.incident(ticket=3869, finding="D3")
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
@pytest.mark.incident(finding="streamed-output-repeated")
@pytest.mark.applies(platforms=LINUX)
def test_streamed_output_is_not_repeated_after_a_reconnect(lab, faults, execute):
    job = lab.submit.start_job(stream_output=True)
    job.wait_until_running()
    before = eventually(job.stdout, matching(r"user=\w+\n"))

    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")

    eventually(job.events, RECONNECTED)
    always(job.stdout, before, seconds=3)
