"""Flocking from behind NAT, and to a manager on another port."""

import pytest

from crosswind.testing import all_have, eventually, has, matching

pytestmark = [pytest.mark.flocking, pytest.mark.topology("flocked")]


@pytest.mark.requirement("SIT-16")
@pytest.mark.config("away-cm", "worker", COLLECTOR_HOST="$(CONDOR_HOST):9700")
@pytest.mark.config("submit", FLOCK_TO="away-cm.lab.test:9700")
def test_job_flocks_to_a_manager_on_another_port(lab, execute):
    job = lab.submit.start_job()

    eventually(job.ad, has(RemotePool=matching(lab["away-cm"].fqdn)))
    assert job.finish().host == execute.name
    assert {each.port for each in lab.connections(lab.submit, lab["away-cm"])} == {9700}


@pytest.mark.requirement("SIT-17")
@pytest.mark.unstarted("submit")
@pytest.mark.config("submit", CCB_ADDRESS="$(FLOCK_TO)", PRIVATE_NETWORK_NAME="office")
def test_job_flocks_from_behind_nat_through_the_other_pools_broker(lab, faults, execute):
    away = lab["away-cm"]
    faults.nat(lab.submit)
    lab.start()

    assert lab.submit.start_job().finish().host == execute.name

    assert lab.submit.ads("schedd", at=away) == all_have(MyAddress=matching("CCBID="))
    assert {each.reverse for each in lab.connections(lab.submit, away, "NEGOTIATE")} == {True}
