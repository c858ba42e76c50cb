"""A connection stays in the relay after its fault has gone, and must not outlive either end."""

import pytest

from crosswind.testing import eventually

from .conftest import PEER

ESTABLISHED = "01"


def held(node):
    """How many connections to an echo server the host's kernel takes to be open."""
    table = "/proc/net/tcp6" if ":" in node.address else "/proc/net/tcp"
    rows = map(str.split, node.host.check("cat", table).splitlines()[1:])
    port = f":{7000:04X}"
    return sum(state == ESTABLISHED and port in near + far for _, near, far, state, *_ in rows)


@pytest.fixture
def idle(link):
    """One silent connection, which a fault aimed at something else has drawn into the relay."""
    link.faults.reset(link.a, link.b, nth=2)
    call = ["call", link.b.address, "7000", "100", "2", "600", "20", "tcp"]
    link.a.host.spawn(["python3", "-S", PEER, *call], output="/tmp/call.out", env={})
    eventually(link.heard)
    assert (held(link.a), held(link.b)) == (1, 1)
    return link


def test_reset_of_a_relayed_connection_reaches_both_ends(idle):
    idle.faults.reset_open(idle.a, idle.b)

    eventually(lambda: held(idle.a) + held(idle.b), 0, within=15)


@pytest.mark.parametrize("lost", ["caller", "callee"])
def test_relay_does_not_stand_in_for_a_host_that_has_booted_again(idle, lost):
    victim, survivor = (idle.a, idle.b) if lost == "caller" else (idle.b, idle.a)

    with idle.faults.power_off(victim):
        assert held(survivor) == 1

    eventually(lambda: held(survivor), 0, within=15)


def test_relay_keeps_an_idle_connection_through_a_partition(idle):
    with idle.faults.partition(idle.a, idle.b):
        assert idle.end(patience=5) == "silence"

    assert (held(idle.a), held(idle.b)) == (1, 1)
