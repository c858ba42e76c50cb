"""Pools that have IPv6 and nothing else."""

import pytest

from crosswind.testing import (
    DEFAULT,
    LINUX,
    Executing,
    ShadowException,
    count,
    eventually,
)

from .addresses import endpoint, hosts

pytestmark = [
    pytest.mark.network,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.variant(network="ipv6"),
]


@pytest.mark.vm
@pytest.mark.requirement("IP6-01")
@pytest.mark.config("execute", ENABLE_IPV4=DEFAULT)
def test_pool_without_ipv4_runs_a_job(lab, execute):
    assert lab.submit.start_job(on=execute).finish().starts == 1

    masters = eventually(lambda: lab.manager.status("-master"), count(3))
    assert {ad["Machine"]: hosts(ad) for ad in masters} == {n.fqdn: [n.address] for n in lab.nodes}
    assert {endpoint(slot) for slot in execute.slots()} == {(execute.address, 9618)}
    used = {each.name for each in lab.connections() if each.family == "ipv6"}
    assert used >= {"NEGOTIATE", "REQUEST_CLAIM", "ACTIVATE_CLAIM", "FILETRANS_DOWNLOAD"}


@pytest.mark.requirement("IP6-19")
@pytest.mark.incident(finding="ipv6-only-schedd")
@pytest.mark.config(ENABLE_IPV4=DEFAULT)
def test_submit_host_finds_out_by_itself_that_it_has_no_ipv4(lab, execute):
    job = lab.submit.start_job(on=execute)

    events = eventually(lambda: job.events()[1:])

    assert events[0] == Executing, f"the shadow gave up: {job.event_log(ShadowException)[:1]}"
    assert job.finish().starts == 1
    assert lab.submit.query("condor_q", "-allusers", "-constraint", "false") == []


@pytest.mark.requirement("IP6-02")
@pytest.mark.unstarted
@pytest.mark.applies(securities=["idtokens", "password"])
def test_manager_is_found_by_an_address_in_brackets_and_a_port(lab, faults, execute):
    faults.dns_missing(lab.manager, seen_by=[lab.submit, execute])
    assert execute.resolve(lab.manager.fqdn) is None
    for node in lab.nodes:
        node.configure(COLLECTOR_HOST=f"[{lab.manager.address}]:9700")

    lab.start()

    assert lab.submit.start_job(on=execute).finish().starts == 1
    assert {each.port for each in lab.connections(execute, lab.manager)} == {9700}


@pytest.mark.requirement("IP6-03")
@pytest.mark.unstarted
@pytest.mark.parametrize(
    "entry", ["{address}", "fd00:78::/32", "fd00:78::*"], ids=["address", "length", "asterisk"]
)
def test_list_admits_only_the_ipv6_address_or_network_that_it_names(lab, faults, execute, entry):
    # The lab's own addresses are in fd00:77::/32, and the spare ones in fd00:78::/32.
    moved = faults.renumber(execute)
    lab.manager.configure(ALLOW_CONFIG="*/" + entry.format(address=moved.address))

    lab.start(lab.manager)

    ping = (
        "condor_ping",
        "-verbose",
        "-address",
        lab.manager.address_file("collector")[0],
        "CONFIG",
    )
    answer = execute.try_tool(*ping)
    assert answer.status == 0, f"the listed host was refused: {answer.stdout[-200:]}"
    refusal = lab.submit.try_tool(*ping)
    assert "DENIED" in refusal.stdout + refusal.stderr
