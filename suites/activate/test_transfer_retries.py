"""A transfer that fails is tried again, and no output is lost meanwhile."""

import pytest

from crosswind.testing import (
    Disconnected,
    at_least,
    count,
    eventually,
    for_version,
    includes,
)

from .recovery import RECONNECTABLE

pytestmark = [pytest.mark.activate, RECONNECTABLE]


@pytest.mark.requirement("DEF-RETRY")
@pytest.mark.incident(finding="output-transfer-not-retried")
def test_output_transfer_that_fails_to_start_is_tried_again(lab, faults, execute):
    faults.reset(execute, lab.submit, at="FILETRANS_DOWNLOAD", times=1)
    job = lab.submit.start_job(seconds=0)

    eventually(
        lambda: lab.connections(execute, lab.submit, "FILETRANS_DOWNLOAD"), count(at_least(2))
    )

    assert len(job.runs()) == 1, f"{job} ran again in place of a second try: {job.events()}"


@pytest.mark.requirement("DEF-OUTPUT")
@pytest.mark.incident(finding="completed-without-output")
@pytest.mark.config(RECONNECT_BACKOFF_CEILING=1)
def test_job_vacated_between_tries_at_its_output_does_not_complete_without(lab, faults, execute):
    faults.cut(execute, lab.submit, at="FILETRANS_DOWNLOAD", after=20_000, times=1)
    with faults.reset(lab.submit, execute, at="CA_CMD"):
        job = lab.submit.start_job(seconds=0, input_bytes=50_000)
        eventually(job.events, includes(Disconnected))

        execute.tool("condor_vacate")
        execute.wait_for_log("starter", "ShutdownGraceful")

    assert job.finish().exit_code == 0


@pytest.mark.requirement("DEF-INPUT")
@pytest.mark.incident(finding="input-retry-kills-shadow")
def test_shadow_survives_a_second_try_at_input_before_the_first_has_ended(lab, faults, execute):
    # Each broken transfer is one chance at the race.
    with faults.lose_reply(execute, lab.submit, at="FILETRANS_UPLOAD") as fault:
        job = lab.submit.start_job()
        fault.wait_for_hits(for_version(lab.submit.version, {">=24.5": 30, "": 3}), within=120)

    assert job.finish().starts == 1
    deaths = lab.submit.log("shadow", "called during active transfer")
    assert not deaths, f"the shadow said {deaths[0]}"
