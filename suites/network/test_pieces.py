"""A command is understood however the network divides its bytes."""

import pytest

pytestmark = pytest.mark.network


@pytest.mark.requirement("DEF-3420")
@pytest.mark.incident(ticket=3420)
@pytest.mark.parametrize("size", [3, 6])
def test_command_that_arrives_a_few_bytes_at_a_time_is_served(lab, faults, execute, size):
    ping = ("condor_ping", "-address", execute.address_file("startd")[0], "READ")
    lab.submit.tool(*ping)
    faults.slice(lab.submit, execute, size=size, pause=0.01)

    done = lab.submit.try_tool(*ping)

    late = execute.log("shared_port", "timeout reading")
    assert done.status == 0, f"a command in pieces failed: {done} {late}"
