import errno
from concurrent.futures import ThreadPoolExecutor

import pytest

from crosswind.faults.faults import Faults
from crosswind.model.errors import FaultMissed, TooLate
from crosswind.testing import eventually


def test_reset_gives_errno_104_and_delivers_nothing(link):
    with link.faults.reset(link.a, link.b) as fault:
        assert link.end() == errno.ECONNRESET
        assert link.heard() == []
        assert link.end(link.b, link.a) == "done"

    assert link.end() == "done"
    assert fault.hits() == 1


def test_relayed_connection_keeps_the_callers_address(link):
    with link.faults.latency(link.a, link.b, seconds=0.4) as fault:
        assert link.call()["seconds"] >= 0.8

    assert link.heard() == [(link.a.address, 100)]
    assert fault.hits() == 1


def test_fault_takes_only_the_nth_connections_to_its_port(link):
    fault = link.faults.reset(link.a, link.b, port=7000, nth=2, times=2)

    ends = [link.end(port=port) for port in (7000, 7001, 7000, 7000, 7000)]

    assert ends == ["done", "done", errno.ECONNRESET, errno.ECONNRESET, "done"]
    assert fault.hits() == 2


def test_stall_carries_nothing(link):
    with link.faults.stall(link.a, link.b) as fault:
        assert link.end(patience=1) == "silence"
        fault.wait_for_hits()

    assert link.heard() == []
    assert link.end() == "done"


def test_cut_lets_exactly_so_many_bytes_through(link):
    with link.faults.cut(link.a, link.b, after=30) as request:
        assert link.end() != "done"
        eventually(link.heard, [(link.a.address, 30)])
    with link.faults.cut(link.a, link.b, after=40, replies=True) as reply:
        assert link.call()["echoed"] == 40

    assert (request.hits(), reply.hits()) == (1, 1)


def test_cut_hits_even_if_the_callee_never_reads_what_came_before_it(link):
    (server,) = [each.pid for each in link.b.host.processes() if "serve" in each.command]
    link.b.host.signal(server, "STOP")

    with link.faults.cut(link.a, link.b, after=1_500_000) as fault:
        assert link.end(size=1_600_000) in ("closed", errno.ECONNRESET, errno.EPIPE)

    assert fault.hits() == 1


def test_slicing_and_bandwidth_slow_a_stream_and_lose_nothing(link):
    with link.faults.slice(link.a, link.b, size=5, pause=0.02):
        assert link.call()["echoed"] == 100
    assert len(link.heard()) > 5

    with link.faults.bandwidth(link.a, link.b, kilobytes_per_second=20):
        call = link.call(size=20_000)
    assert (call["end"], call["seconds"] > 0.9) == ("done", True)


def test_open_connection_is_reset(link):
    with ThreadPoolExecutor() as background:
        call = background.submit(link.call, rounds=100, rest=0.2)
        eventually(link.heard)
        fault = link.faults.reset_open(link.a, link.b)

    assert call.result()["end"] == errno.ECONNRESET
    assert fault.hits() == 1


def test_fault_without_hits_is_an_error_and_one_with_too_few_a_failure(link):
    fault = link.faults.reset(link.a, link.b)
    with pytest.raises(FaultMissed, match="hit nothing"):
        fault.wait_for_hits(within=0.2)
    with pytest.raises(FaultMissed, match="proves nothing"):
        link.faults.prove()
    with pytest.raises(FaultMissed, match="found none"):
        link.faults.reset_open(link.a, link.b, within=0.2)

    link.call()

    with pytest.raises(TooLate, match="wanted 2 attempts") as late:
        fault.wait_for_hits(2, within=0.2)
    (failure,) = late.value.failures
    assert (failure.kind, failure.host, failure.seen) == ("deadline", "submit", "1")
    link.faults.prove()


def test_fault_aims_at_one_encrypted_command_behind_shared_port(pool):
    strong = {"_CONDOR_SEC_CLIENT_ENCRYPTION": "REQUIRED"}
    fault = Faults(pool).reset(pool.submit, pool.manager, at="QUERY_SCHEDD_ADS")

    assert pool.submit.try_tool("condor_status", "-master", env=strong).status == 0
    assert pool.submit.try_tool("condor_status", "-schedd", env=strong).status != 0
    assert fault.hits() == 1
    (seen,) = pool.connections(pool.submit, pool.manager, at="QUERY_SCHEDD_ADS")
    assert seen.reset


def test_lost_reply_follows_a_delivered_request(pool):
    fault = Faults(pool).lose_reply(pool.submit, pool.execute, at="REQUEST_CLAIM", times=1)

    pool.submit.start_job()

    pool.submit.wait_for_log("schedd", "Response problem from startd|Failed to send REQUEST_CLAIM")
    assert fault.hits() == 1
    assert pool.execute.log("startd", "Request accepted|Received match|Remote owner is")


def test_aimed_fault_passes_bytes_that_it_does_not_understand(link):
    fault = link.faults.reset(link.a, link.b, at="REQUEST_CLAIM")

    assert link.call(size=200_000, rounds=2)["echoed"] == 400_000
    assert fault.hits() == 0
