import time


def test_mismatch_makes_forward_and_reverse_disagree_until_healed(link):
    with link.faults.dns_mismatch(link.a) as fault:
        assert fault.hits() == 0
        name = link.b.resolve(link.a.address)
        assert name == "stranger.lab.test"
        assert link.b.resolve(name) not in (link.a.address, None)
        assert link.b.resolve(link.a.fqdn) == link.a.address

    assert fault.hits() == 2
    assert link.b.resolve(link.a.address) == link.a.fqdn


def test_one_host_sees_a_different_answer(link):
    fault = link.faults.dns_wrong(link.c, address=link.b.address, seen_by=link.a)

    assert link.b.resolve(link.c.fqdn) == link.c.address
    assert fault.hits() == 0
    assert link.a.resolve(link.c.fqdn) == link.b.address
    assert fault.hits() == 1


def test_missing_failing_and_moved_records(link):
    with link.faults.dns_missing(link.a, forward=False):
        assert link.b.resolve(link.a.address) is None
        assert link.b.resolve(link.a.fqdn) == link.a.address
    with link.faults.dns_failing(link.a):
        for name in (f"{link.a.fqdn}.", link.a.fqdn, link.a.name):
            lookup = f"import socket; socket.getaddrinfo('{name}', 1)"
            assert "Temporary failure" in link.b.host.run(["python3", "-c", lookup]).stderr
    with link.faults.dns_moved(link.a, to=link.c):
        assert link.b.resolve(link.a.fqdn) == link.c.address

    link.faults.prove()


def test_slow_dns_answers_late_and_rightly(link):
    link.faults.dns_slow(seconds=1, seen_by=link.a)
    started = time.monotonic()

    assert link.a.resolve(link.b.fqdn) == link.b.address
    assert time.monotonic() - started >= 1
    link.faults.prove()
