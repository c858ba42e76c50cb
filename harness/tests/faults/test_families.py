"""Faults in a lab that has both address families."""

import errno

import pytest

from crosswind.model.errors import HarnessError

FAMILIES = ("ipv4", "ipv6")


def ends(dual):
    return [dual.end(dual.a, address, patience=1) for address in dual.b.addresses]


def records(dual, host):
    return tuple(dual.a.resolve(host.fqdn, family) for family in FAMILIES)


def test_packet_fault_takes_both_families_unless_it_is_aimed_at_one(dual):
    with dual.faults.partition(dual.a, dual.b):
        assert ends(dual) == ["silence", "silence"]
    with dual.faults.partition(dual.a, dual.b, family="ipv6") as fault:
        assert ends(dual) == ["done", "silence"]
    with dual.faults.block(dual.a, dual.b, how="unreachable", family="ipv4"):
        assert ends(dual) == [errno.EHOSTUNREACH, "done"]

    assert fault.description == "partition submit <-> worker (ipv6 only)"
    assert ends(dual) == ["done", "done"]
    dual.faults.prove()


def test_stream_fault_counts_the_connections_of_both_families(dual):
    fault = dual.faults.reset(dual.a, dual.b, nth=2, times=2)

    assert ends(dual) + ends(dual) == ["done", errno.ECONNRESET, errno.ECONNRESET, "done"]
    assert fault.hits() == 2
    assert [who for who, _ in dual.heard()] == list(dual.a.addresses)
    assert [each.family for each in dual.lab.connections(dual.a, dual.b)] == [*FAMILIES] * 2


def test_nat_of_one_family_leaves_the_other_in_the_open(dual):
    nat = dual.faults.nat(dual.a, family="ipv6")

    assert ends(dual) == ["done", "done"]
    assert [who for who, _ in dual.heard()] == [dual.a.address, nat.address]


def test_name_fault_takes_both_families_unless_it_is_aimed_at_one(dual):
    four, six = dual.b.addresses
    with dual.faults.dns_wrong(dual.b, family="ipv6") as stale:
        assert dual.a.resolve(dual.b.fqdn, "ipv4") == four
        assert stale.hits() == 0
        assert records(dual, dual.b) == (four, stale.address)
    with dual.faults.dns_missing(dual.b, family="ipv4"):
        assert records(dual, dual.b) == (None, six)
        assert (dual.a.resolve(four), dual.a.resolve(six)) == (None, dual.b.fqdn)
    with dual.faults.dns_failing(dual.b, family="ipv6"):
        assert dual.a.resolve(dual.b.fqdn, "ipv4") == four
        lookup = f"import socket; socket.getaddrinfo('{dual.b.fqdn}.', 1, socket.AF_INET6)"
        assert "Temporary failure" in dual.a.host.run(["python3", "-c", lookup]).stderr
    with dual.faults.dns_moved(dual.b, to=dual.c):
        assert records(dual, dual.b) == dual.c.addresses
    with dual.faults.dns_wrong(dual.b, address="127.0.1.1"):
        assert records(dual, dual.b) == ("127.0.1.1", None)

    assert records(dual, dual.b) == (four, six)
    dual.faults.prove()


def test_renumbering_moves_both_addresses(dual):
    old = dual.b.addresses

    with dual.faults.renumber(dual.b):
        assert not {*dual.b.addresses} & {*old}
        assert records(dual, dual.b) == dual.b.addresses
        assert ends(dual) == ["done", "done"]

    assert records(dual, dual.b) == old


def test_fault_aimed_at_a_family_that_is_not_there_says_so(link):
    absent = "ipv4" if ":" in link.a.address else "ipv6"

    with pytest.raises(HarnessError, match="no host of the lab has an address of that family"):
        link.faults.partition(link.a, link.b, family=absent)
    with pytest.raises(HarnessError, match="that address is of the other family"):
        link.faults.dns_wrong(link.a, address="10.78.9.9", family="ipv6")
