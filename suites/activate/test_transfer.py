"""A job's files, on their way out and back."""

import pytest

from crosswind.testing import (
    Held,
    Reconnected,
    between,
    count,
    eventually,
    for_version,
    has,
)

from .recovery import RECONNECTABLE, RECONNECTED, expect_termination

pytestmark = pytest.mark.activate

#: The commands are named from the side of the submit host, which listens.
INPUT, OUTPUT = "FILETRANS_UPLOAD", "FILETRANS_DOWNLOAD"
MEGABYTE = 1_000_000


@pytest.mark.requirement("ACT-06")
def test_starter_opens_one_connection_for_input_and_one_for_output(lab, execute):
    job = lab.submit.start_job(input_bytes=MEGABYTE)
    job.wait_until_running()
    assert lab.connections(execute, lab.submit, at=OUTPUT) == []

    job.finish()

    transfers = eventually(lambda: lab.connections(at=(INPUT, OUTPUT)), count(2))
    assert [(each.name, each.source, each.target) for each in transfers] == [
        (INPUT, execute.name, lab.submit.name),
        (OUTPUT, execute.name, lab.submit.name),
    ]
    assert transfers[0].received == between(MEGABYTE, 1.2 * MEGABYTE)
    assert transfers[1].sent == between(MEGABYTE, 1.2 * MEGABYTE)


@pytest.mark.requirement("ACT-07")
def test_job_runs_later_when_its_input_transfer_is_reset(lab, faults, execute):
    faults.reset(execute, lab.submit, at=INPUT, times=1)

    job = lab.submit.start_job()

    assert job.finish().starts == 1
    assert Held not in job.events()
    eventually(job.ad, has(NumShadowStarts=2, NumJobStarts=1))


@pytest.mark.requirement("ACT-07")
def test_job_never_starts_on_half_of_its_input(lab, faults, execute):
    faults.cut(execute, lab.submit, at=INPUT, times=1, replies=True, after=MEGABYTE // 2)

    job = lab.submit.start_job(input_bytes=MEGABYTE)

    assert job.finish().starts == 1
    assert Held not in job.events()


@pytest.mark.requirement("ACT-09")
@RECONNECTABLE
def test_output_is_sent_again_after_its_transfer_is_reset(lab, faults, execute):
    faults.reset(execute, lab.submit, at=OUTPUT, times=1)
    job = lab.submit.start_job()
    job.wait_until_running()

    job.let_finish()

    expect_termination(lab, job, after=RECONNECTED)
    assert job.finish().starts == 1


@pytest.mark.requirement("ACT-21")
@RECONNECTABLE
def test_output_transfer_that_cannot_start_ends_in_a_requeue(lab, faults, execute):
    tries = for_version(execute.version, {">=25.4": 1, "": 5})
    faults.reset(execute, lab.submit, at=OUTPUT, times=tries)
    job = lab.submit.start_job()

    assert job.finish().starts == 2

    assert job.events().count(Reconnected) == tries - 1
    assert Held not in job.events()
    assert lab.connections(execute, lab.submit, at=OUTPUT) == count(tries + 1)
