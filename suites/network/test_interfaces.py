import pytest

from crosswind.testing import EMPTY, LINUX, Submitted, eventually, matching

from .addresses import endpoint, hosts
from .interfaces import private, unroutable

pytestmark = [
    pytest.mark.network,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.unstarted("execute"),
]

PRIVATE = "192.168.7.7"
IPV6 = "fd00:7::7"

#: For a test that gives its host a further IPv4 address, or its first IPv6 one.
on_ipv4 = pytest.mark.applies(networks=["ipv4"])
on_one_family = pytest.mark.applies(networks=["ipv4", "ipv6"])


def listening(node):
    return {each.address for each in node.host.sockets() if each.port == 9618}


@pytest.mark.requirement("NET-06")
@on_one_family
@pytest.mark.parametrize("bind_all", [True, False], ids=["bind-all", "bind-one"])
def test_chosen_interface_is_advertised_and_limits_listening_only_on_request(
    lab, execute, bind_all
):
    execute.host.controls.add_interface("side0", private(execute).interface)
    execute.configure(NETWORK_INTERFACE=execute.address, BIND_ALL_INTERFACES=bind_all)

    lab.start(execute)

    assert hosts(execute.slots()[0]) == [execute.address]
    anywhere = "::" if ":" in execute.address else "0.0.0.0"
    assert listening(execute) == {anywhere if bind_all else execute.address}
    assert execute.dial(private(execute).address) == ("connected" if bind_all else "refused")
    assert lab.submit.start_job(on=execute).finish().starts == 1


@pytest.mark.requirement("NET-06")
@on_ipv4
@pytest.mark.parametrize("choice", [PRIVATE, "192.168.*", "side0"])
def test_interface_is_chosen_by_address_pattern_or_name(lab, execute, choice):
    execute.host.controls.add_interface("side0", f"{PRIVATE}/24")
    execute.configure(NETWORK_INTERFACE=choice)

    lab.start(execute)

    assert hosts(execute.slots()[0]) == [PRIVATE]


@pytest.mark.requirement("SIT-02")
@pytest.mark.config("submit", STARTD_CONTACT_TIMEOUT=5)
def test_job_waits_while_a_vpn_address_is_advertised_and_runs_once_it_is_not(lab, faults, execute):
    vpn = unroutable(execute)
    execute.host.controls.add_interface("vpn0", vpn.interface)
    lab.start(execute)
    assert endpoint(execute.slots()[0]) == (vpn.address, 9618)

    job = lab.submit.start_job(on=execute)
    lab.submit.wait_for_log("schedd", f"(?i)fail.*{vpn.address}|{vpn.address}.*fail")
    assert job.events() == [Submitted]

    execute.configure(NETWORK_INTERFACE=execute.address)
    faults.restart(execute, "master")
    assert job.finish().starts == 1
    assert {endpoint(slot) for slot in execute.slots()} == {(execute.address, 9618)}


@pytest.mark.requirement("NET-18")
@on_ipv4
def test_dual_stack_host_advertises_both_families_with_ipv4_first(lab, execute):
    execute.host.controls.add_interface("six0", f"{IPV6}/64")

    lab.start(execute)

    (slot,) = execute.slots()
    assert sorted(hosts(slot)) == [execute.address, IPV6]
    assert endpoint(slot) == (execute.address, 9618)
    assert execute.dial(IPV6) == "connected"
    assert lab.submit.start_job(on=execute).finish().starts == 1


@pytest.mark.requirement("NET-18")
@on_ipv4
@pytest.mark.config("execute", ENABLE_IPV6=False)
def test_family_that_is_turned_off_is_not_advertised(lab, execute):
    execute.host.controls.add_interface("six0", f"{IPV6}/64")

    lab.start(execute)

    assert hosts(execute.slots()[0]) == [execute.address]
    assert execute.dial(IPV6) == "refused"


@pytest.mark.requirement("NET-18")
@on_ipv4
def test_requiring_a_family_that_the_host_lacks_stops_the_start(lab, execute):
    execute.configure(ENABLE_IPV6=True, NETWORK_INTERFACE="eth0, six0")
    execute.expect_exit("master")

    lab.start(execute, wait=False)

    eventually(execute.last_words, matching("ENABLE_IPV6"))
    eventually(execute.daemons, EMPTY)
    execute.host.controls.add_interface("six0", f"{IPV6}/64")
    lab.start(execute)
    assert IPV6 in hosts(execute.slots()[0])
