"""Labs of each kind of network: what their hosts have, and the proof that HTCondor used it."""

import pytest

from crosswind.lab import families
from crosswind.lab.lab import Lab
from crosswind.model.errors import HarnessError, NotApplicable, UsageError
from crosswind.model.placement import place
from crosswind.model.platforms import LINUX_X86_64, Target
from crosswind.model.topology import load_topology
from crosswind.model.variants import Variant

from .labs import built_lab, lab_settings


def placed(network, topology="single", **changes):
    shape = load_topology(topology, changes)
    return place(shape, Target(LINUX_X86_64), "namespace", variant=Variant(network=network))


def test_each_host_has_the_addresses_and_records_of_its_network():
    with built_lab(changes={"cm": {"network": "dual"}, "worker": {"network": "ipv6"}}) as lab:
        for node in lab.nodes:
            shown = node.host.check("ip", "-brief", "address", "show", "scope", "global").split()
            assert tuple(word.partition("/")[0] for word in shown if "/" in word) == node.addresses
            assert {lab.execute.resolve(each) for each in node.addresses} == {node.fqdn}
            assert node.dial(lab.manager, 9) == "refused"
        assert [len(node.addresses) for node in lab.nodes] == [2, 1, 1]
        assert lab.execute.address.startswith("fd00:77:")
        assert lab.execute.resolve(lab.submit.fqdn) is None
        assert lab.execute.dial(lab.submit, 9) == "unreachable"


def test_dual_stack_lab_claims_over_ipv4_and_transfers_over_ipv6():
    with built_lab(network="dual") as lab:
        lab.start()
        lab.submit.start_job().finish()

        assert {each.family for each in lab.connections(at="REQUEST_CLAIM")} == {"ipv4"}
        assert {each.family for each in lab.connections(at="FILETRANS_UPLOAD")} == {"ipv6"}
        lab.check_health()


def test_lab_whose_daemons_keep_to_ipv4_is_an_error(monkeypatch):
    monkeypatch.setattr(families, "_FIRST_UPDATE", 1)
    with built_lab(network="dual") as lab:
        for node in lab.nodes:
            node.configure(ENABLE_IPV6=False)
        lab.start()

        with pytest.raises(HarnessError, match="no HTCondor command crossed the router over ipv6"):
            lab.check_health()


@pytest.mark.parametrize(
    ("started", "expected"),
    [
        (placed("ipv4"), set()),
        (placed("ipv6"), {"ipv6"}),
        (placed("dual"), {"ipv4", "ipv6"}),
        (placed("dual", submit=None), {"ipv6"}),
        (placed("ipv6")[:1], set()),
        (placed("ipv4", worker={"network": "dual"}), {"ipv4"}),
    ],
)
def test_proof_is_wanted_of_the_hosts_that_have_a_manager_to_talk_to(started, expected):
    assert families.expected(started) == expected


def test_host_that_shares_no_family_with_its_manager_is_refused():
    hosts = placed("ipv6", worker={"network": "ipv4"})

    with pytest.raises(UsageError, match="worker is on ipv4 and its manager cm on ipv6"):
        Lab(load_topology("single"), hosts, lab_settings()).build()


@pytest.mark.parametrize("topology", ["attached", "three-platforms"])
def test_attached_and_windows_machines_say_that_they_lack_ipv6(topology):
    with pytest.raises(NotApplicable, match="has no IPv6"):
        families.check_possible(placed("dual", topology), lab_settings().runtimes)
