"""Flocking between pools of different address families."""

import pytest

from crosswind.testing import EMPTY, LINUX, eventually, has, matching

pytestmark = [
    pytest.mark.flocking,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.variant(network="dual"),
]


def pools(home, away):
    hosts = {"home-cm": home, "away-cm": away, "worker": away}
    shape = pytest.mark.topology("flocked", **{name: {"network": n} for name, n in hosts.items()})
    return pytest.param(home, away, marks=shape, id=f"{home}-to-{away}")


@pytest.mark.requirement("IP6-17")
@pytest.mark.parametrize(("home", "away"), [pools("ipv4", "ipv6"), pools("ipv6", "ipv4")])
def test_dual_stack_submit_host_flocks_to_a_pool_of_the_other_family(lab, execute, home, away):
    def families(target):
        return {each.family for each in lab.connections(lab.submit, target) if each.established}

    job = lab.submit.start_job()

    eventually(job.ad, has(RemotePool=matching(lab["away-cm"].fqdn)))
    assert job.finish().host == execute.name
    assert families(lab["home-cm"]) == {home}
    assert families(lab["away-cm"]) == families(execute) == {away}


@pytest.mark.requirement("IP6-18")
@pytest.mark.topology("flock-chain", submit={"network": "ipv4"}, near={"network": "ipv6"})
@pytest.mark.config("submit", SCHEDD_INTERVAL=1)
@pytest.mark.applies(timers=["short"])
def test_pool_of_a_family_that_the_schedd_lacks_does_not_keep_it_from_the_next(lab):
    near, far = lab["near"], lab["far"]

    job = lab.submit.start_job(on=[near, far])

    assert job.finish(within=120).host == "far"
    assert lab.submit.ads("schedd", at=far)
    assert lab.submit.ads("schedd", at=near) == EMPTY
