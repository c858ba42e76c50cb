"""Pools in which some hosts have only IPv4, and others only IPv6."""

import pytest

from crosswind.testing import EMPTY, LINUX, Submitted, all_have, eventually, matching

pytestmark = [
    pytest.mark.network,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("two-families"),
    pytest.mark.variant(network="dual"),
]

brokered = pytest.mark.config("execute", CCB_ADDRESS="$(COLLECTOR_HOST)")


@pytest.mark.requirement("IP6-14")
def test_dual_stack_submit_host_runs_jobs_on_hosts_of_either_family(lab):
    jobs = {node.name: lab.submit.start_job(on=node) for node in lab.all("execute")}

    assert {name: job.finish().host for name, job in jobs.items()} == {name: name for name in jobs}
    claims = {(each.target, each.family) for each in lab.connections(at="REQUEST_CLAIM")}
    assert claims == {("worker", "ipv6"), ("legacy", "ipv4")}


@pytest.mark.requirement("IP6-15")
@pytest.mark.topology("two-families", submit={"network": "ipv4"})
@pytest.mark.parametrize("_way", ["direct", pytest.param("brokered", marks=brokered)])
def test_job_is_not_matched_to_a_host_that_shares_no_family_with_its_own(lab, execute, _way):
    # This one comes first and would rather have the IPv6 host, so the negotiator had the choice.
    stranded = lab.submit.start_job(on=execute)
    free = lab.submit.start_job(rank=f'Machine == "{execute.fqdn}"')

    assert free.finish().host == "legacy"

    assert stranded.events() == [Submitted]
    assert lab.manager.log("negotiator", rf"Rejected {stranded.id} .*no match found")
    assert lab.manager.log("negotiator", f"Matched .*{execute.fqdn}") == EMPTY


@pytest.mark.requirement("IP6-16")
@pytest.mark.unstarted("execute")
@brokered
def test_dual_stack_broker_serves_private_hosts_of_either_family(lab, faults):
    for node in lab.all("execute"):
        faults.nat(node)
    lab.start()

    for node in lab.all("execute"):
        eventually(node.slots, all_have(MyAddress=matching("CCBID=")))
        assert lab.submit.start_job(on=node).finish().starts == 1

    claims = lab.connections(target=lab.submit, at="REQUEST_CLAIM")
    assert {(each.source, each.family) for each in claims} == {
        ("worker", "ipv6"),
        ("legacy", "ipv4"),
    }
