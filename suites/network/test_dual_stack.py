"""Hosts that have both address families, and how they choose between them."""

import pytest

from crosswind.testing import (
    DEFAULT,
    EMPTY,
    LINUX,
    Submitted,
    all_have,
    at_least,
    count,
    eventually,
    includes,
)

from .addresses import endpoint, hosts

pytestmark = [
    pytest.mark.network,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.variant(network="dual"),
]


def stock_preference(*where):
    """A dual-stack lab has most daemons dial IPv6, where HTCondor by itself dials IPv4."""
    return pytest.mark.config(*where, PREFER_OUTBOUND_IPV4=DEFAULT)


def families(connections):
    return {each.family for each in connections}


@pytest.mark.requirement("IP6-04")
def test_every_daemon_offers_both_addresses_and_answers_at_each(lab):
    kinds = count(3, MyType="DaemonMaster") & count(1, MyType="Scheduler")
    kinds &= count(1, MyType="Negotiator") & count(1, MyType="Collector")
    query = ("-any", "-constraint", "MyAddress =!= undefined")
    ads = eventually(lambda: lab.manager.status(*query), kinds)

    own = {node.fqdn: list(node.addresses) for node in lab.nodes}
    assert [hosts(ad) for ad in ads] == [own[ad["Machine"]] for ad in ads]
    for family, other in (("ipv4", "IPV6"), ("ipv6", "IPV4")):
        before = len(lab.connections(lab.submit, lab.execute))
        ask = ("-direct", lab.execute.slots()[0]["MyAddress"], "-af", "Machine")
        said = lab.submit.tool("condor_status", *ask, env={f"_CONDOR_ENABLE_{other}": "false"})
        assert said.split() == [lab.execute.fqdn]
        assert families(lab.connections(lab.submit, lab.execute)[before:]) == {family}


@pytest.mark.requirement("IP6-05")
@stock_preference()
def test_prefer_ipv4_decides_what_is_listed_first_and_what_is_dialled(lab, execute):
    assert lab.submit.start_job(on=execute).finish().starts == 1
    assert {endpoint(slot)[0] for slot in execute.slots()} == {execute.address_in("ipv4")}
    assert families(lab.connections()) == {"ipv4"}
    for node in (lab.submit, execute, lab.manager):
        node.stop()
        node.configure(PREFER_IPV4=False)
    before = len(lab.connections())

    lab.start()

    assert lab.submit.start_job(on=execute).finish().starts == 1
    assert {hosts(slot)[0] for slot in execute.slots()} == {execute.address_in("ipv6")}
    assert families(lab.connections()[before:]) == {"ipv6"}


@pytest.mark.requirement("IP6-06")
@pytest.mark.config("execute", ADVERTISE_IPV4_FIRST=False)
def test_caller_follows_the_targets_order_only_if_told_to(lab, execute):
    def family_dialled(**knobs):
        variables = {f"_CONDOR_{name}": value for name, value in knobs.items()}
        lab.submit.tool("condor_status", "-direct", slot["MyAddress"], env=variables)
        return lab.connections(lab.submit, execute)[-1].family

    (slot,) = execute.slots()

    assert hosts(slot) == [execute.address_in("ipv6"), execute.address_in("ipv4")]
    assert family_dialled(PREFER_OUTBOUND_IPV4="true") == "ipv4"
    assert family_dialled(PREFER_OUTBOUND_IPV4="false") == "ipv6"
    heeding = {"IGNORE_TARGET_PROTOCOL_PREFERENCE": "false", "PREFER_OUTBOUND_IPV4": "true"}
    assert family_dialled(**heeding) == "ipv6"


@pytest.mark.requirement("IP6-07")
@pytest.mark.unstarted("execute")
@pytest.mark.config("execute", ENABLE_IPV4=False)
def test_host_with_ipv4_turned_off_neither_offers_nor_uses_it(lab, execute):
    lab.start(execute)

    assert lab.submit.start_job(on=execute).finish().starts == 1
    assert {tuple(hosts(slot)) for slot in execute.slots()} == {(execute.address_in("ipv6"),)}
    assert families(lab.connections(execute) + lab.connections(target=execute)) == {"ipv6"}
    assert lab.submit.dial(execute.address_in("ipv4")) == "refused"


@pytest.mark.requirement("IP6-08")
@pytest.mark.incident(finding="interface-keeps-other-family")
@pytest.mark.unstarted("execute")
def test_interface_given_as_one_address_is_the_only_one_offered(lab, execute):
    execute.configure(NETWORK_INTERFACE=execute.address_in("ipv6"))

    lab.start(execute)

    assert hosts(execute.slots()[0]) == [execute.address_in("ipv6")]
    assert lab.submit.start_job(on=execute).finish().starts == 1


@pytest.mark.requirement("IP6-09")
@stock_preference("submit", "execute")
def test_job_is_untouched_by_a_black_hole_in_the_family_that_is_not_preferred(lab, faults, execute):
    faults.partition(lab.submit, execute, family="ipv6")
    assert lab.submit.dial(execute.address_in("ipv6")) == "silent"
    (probe,) = lab.connections(lab.submit, execute)

    assert lab.submit.start_job(on=execute).finish().starts == 1

    between = lab.connections(lab.submit, execute) + lab.connections(execute, lab.submit)
    assert [each.number for each in between if each.family == "ipv6"] == [probe.number]


@pytest.mark.requirement("IP6-10")
@pytest.mark.config("submit", STARTD_CONTACT_TIMEOUT=3)
def test_job_waits_while_the_preferred_family_is_a_black_hole(lab, faults, execute):
    with faults.partition(lab.submit, execute, family="ipv4"):
        job = lab.submit.start_job(on=execute)

        attempts = eventually(lambda: lab.connections(lab.submit, execute), count(at_least(2)))
        assert {(each.family, each.established) for each in attempts} == {("ipv4", False)}
        assert job.events() == [Submitted]
        assert lab.submit.dial(execute.address_in("ipv6")) == "connected"

    assert job.finish().starts == 1


@pytest.mark.requirement("IP6-11")
@pytest.mark.topology("single", eager={"pool": "home", "roles": ["execute"]})
@pytest.mark.unstarted("execute")
@stock_preference("worker")
def test_stale_aaaa_record_misleads_only_a_host_that_prefers_ipv6(lab, faults, execute):
    eager = lab["eager"]
    with faults.dns_wrong(lab.manager, family="ipv6", seen_by=[execute, eager]) as stale:
        lab.start(eager, wait=False)
        lab.start(execute)

        assert lab.submit.start_job(on=execute).finish().starts == 1
        assert {each.target for each in lab.connections(execute)} == {"cm", "submit"}
        eventually(
            lambda: {each.target for each in lab.connections(eager)}, includes(stale.address)
        )
        assert eager.slots() == EMPTY

    eager.tool("condor_reconfig")

    eventually(eager.slots, all_have(Machine=eager.fqdn), within=120)


@pytest.mark.requirement("IP6-12")
@pytest.mark.incident(finding="link-local-record-first")
@pytest.mark.config("submit", PREFER_OUTBOUND_IPV4=False, QUERY_TIMEOUT=5)
def test_name_with_a_link_local_aaaa_record_is_dialled_at_its_a_record(lab, faults):
    faults.dns_wrong(lab.manager, address="fe80::99", family="ipv6", seen_by=lab.submit)
    assert lab.submit.resolve(lab.manager.fqdn, "ipv6") == "fe80::99"

    asked = lab.submit.try_tool("condor_status", "-af", "Machine")

    assert asked.stdout.split() == [lab.execute.fqdn], f"the link-local address was used: {asked}"


@pytest.mark.requirement("IP6-13")
@pytest.mark.topology("single", worker={"network": "ipv4"})
@pytest.mark.unstarted("execute")
@pytest.mark.config("execute", PREFER_IPV4=False)
def test_host_whose_only_ipv6_address_is_link_local_keeps_to_ipv4(lab, execute):
    execute.host.controls.add_interface("six0", "fe80::7/64")

    lab.start(execute)

    assert hosts(execute.slots()[0]) == [execute.address]
    assert lab.submit.start_job(on=execute).finish().starts == 1
    assert families(lab.connections(execute)) == {"ipv4"}
