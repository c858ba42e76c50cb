"""Defects that the sweep or chaos found, each cut down to its smallest recipe."""

import pytest

from crosswind.testing import at_least, count, eventually

from ..activate.recovery import RECONNECTABLE

pytestmark = [pytest.mark.incident, RECONNECTABLE]


@pytest.mark.requirement("DEF-RETRY")
def test_output_transfer_that_fails_to_start_is_tried_again(lab, faults, execute):
    faults.reset(execute, lab.submit, at="FILETRANS_DOWNLOAD", times=1)
    job = lab.submit.start_job(seconds=0)

    eventually(
        lambda: lab.connections(execute, lab.submit, "FILETRANS_DOWNLOAD"), count(at_least(2))
    )

    assert len(job.runs()) == 1, f"{job} ran again in place of a second try: {job.events()}"
