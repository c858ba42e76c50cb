"""A schedd that calls its negotiator just as the negotiator calls it."""

import pytest

from crosswind.testing import DEFAULT, eventually, satisfies

pytestmark = [
    pytest.mark.matching,
    pytest.mark.incident(finding="D4"),
    pytest.mark.config("submit", SCHEDD_SEND_RESCHEDULE=DEFAULT),
]

ENDED = satisfies("a call that has ended", lambda calls: calls and calls[0].ended)
NO_CYCLES = pytest.mark.config("manager", NEGOTIATOR_INTERVAL=600)


@pytest.mark.requirement("DEF-D4")
@pytest.mark.parametrize("negotiator", ["busy", pytest.param("idle", marks=NO_CYCLES)])
@pytest.mark.pool_time
def test_schedd_and_negotiator_do_not_wait_for_each_other(lab, faults, negotiator):
    # The delay stretches the handshake over several cycles, each of which needs the schedd.
    faults.latency(lab.submit, lab.manager, seconds=0.7, at="RESCHEDULE")
    lab.submit.start_job(requirements="false")

    call = eventually(lambda: lab.connections(lab.submit, lab.manager, "RESCHEDULE"), ENDED)[0]

    silence = call.ended - call.last_data
    assert silence < 15, f"the schedd gave RESCHEDULE up after {silence:.0f} s of silence"
