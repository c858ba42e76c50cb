import errno

import pytest

ENDS = {"drop": "silence", "refuse": errno.ECONNREFUSED, "unreachable": errno.EHOSTUNREACH}


@pytest.mark.parametrize("how", ENDS)
def test_block_holds_for_its_ports_and_direction_until_healed(link, how):
    with link.faults.block(link.a, link.b, ports=(7000, 7001), how=how) as fault:
        assert fault.hits() == 0
        # Over IPv6, Linux may heed only the answer to its second SYN, a second later.
        assert link.end(port=7001, patience=1 if how == "drop" else 5) == ENDS[how]
        assert link.end(port=7002) == "done"
        assert link.end(link.b, link.a) == "done"
        assert link.end(link.c, link.b) == "done"

    assert fault.hits() > 0
    assert link.end(port=7001) == "done"


def test_refusal_is_a_tcp_reset_which_windows_heeds_too(link):
    link.faults.block(link.a, link.b, how="refuse")

    assert link.end() == errno.ECONNREFUSED
    assert [each.reset for each in link.lab.connections(link.a, link.b)] == [True]


def test_block_of_udp_leaves_tcp_and_dns(link):
    assert link.end(over="udp") == "done"

    link.faults.block(link.a, None, protocol="udp")

    assert link.end(over="udp", patience=1) == "silence"
    assert link.end() == "done"
    assert link.a.resolve(link.b.fqdn) == link.b.address


def test_partition_drops_both_ways_and_a_one_way_partition_only_one(link):
    with link.faults.partition(link.a, link.b):
        assert link.end(patience=1) == link.end(link.b, link.a, patience=1) == "silence"
        assert link.end(link.c, link.b) == "done"

    with link.faults.partition(link.b, link.a, one_way=True) as fault:
        assert link.end(over="udp", patience=1) == "silence"
        # Only the server's answer can have been counted, so the request did arrive.
        assert fault.hits() == 1

    assert link.end() == "done"


def test_loss_drops_some_packets(link):
    with link.faults.loss(link.a, link.b, percent=5) as fault:
        assert link.end(rounds=150) == "done"

    assert 0 < fault.hits() < 60


def test_black_hole_swallows_only_large_packets(link):
    with link.faults.mtu_black_hole(link.a, link.b, size=1300) as fault:
        assert link.end(size=1200) == "done"
        assert fault.hits() == 0
        assert link.end(size=1300, patience=1) == "silence"
        assert link.end(link.b, link.a, size=50_000, patience=1) == "silence"
        assert link.end(link.c, link.b, size=50_000) == "done"

    assert fault.hits() > 0
    assert link.end(size=50_000) == "done"


def test_host_that_is_cut_off_from_all_still_finds_the_router(link):
    link.faults.partition(link.a)

    assert link.end(patience=1) == "silence"
    assert link.a.resolve(link.b.fqdn) == link.b.address


def test_nat_hides_a_host_but_for_forwarded_ports(link):
    with link.faults.nat(link.a, forward=7001) as nat:
        assert link.end() == "done"
        assert link.heard() == [(nat.address, 100)]
        assert link.end(link.b, link.a, patience=1) == "silence"
        assert link.end(link.b, nat.address, port=7001) == "done"

    assert link.end(link.b, link.a) == "done"


def test_firewall_forgets_only_an_idle_connection(link):
    fault = link.faults.forget_idle(link.a, link.b, seconds=2)

    assert link.end(rounds=25, rest=0.1) == "done"
    assert fault.hits() == 0
    assert link.call(rounds=2, rest=2.5, patience=1)["echoed"] == 100
    assert fault.hits() > 0


def test_lab_has_no_way_out(link):
    # Addresses reserved for documentation. The router has no route, so no packet leaves it.
    assert (
        link.end(link.a, "2001:db8::1" if ":" in link.a.address else "192.0.2.1")
        == errno.ENETUNREACH
    )
