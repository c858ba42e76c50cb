"""What sites have beyond the first job: second interfaces, NAT and a manager on another port."""

import pytest

from crosswind.testing import LINUX, Submitted, all_have, eventually, matching

from ..activate.recovery import (
    RECONNECTABLE,
    RECONNECTED,
    expect_termination,
    start_job_without_transfer,
)
from .addresses import endpoint
from .interfaces import unroutable

pytestmark = pytest.mark.network

BROKER = "$(COLLECTOR_HOST)"


def assert_reconnects_and_ends(lab, job):
    eventually(job.events, RECONNECTED, within=120)
    job.let_finish()
    expect_termination(lab, job, after=RECONNECTED)
    assert len(job.runs()) == 1


@pytest.mark.requirement("SIT-11")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.unstarted("execute")
@pytest.mark.config("execute", CCB_ADDRESS=BROKER)
def test_host_that_advertises_an_unroutable_interface_runs_jobs_through_ccb(lab, execute):
    vpn = unroutable(execute)
    execute.host.controls.add_interface("vpn0", vpn.interface)
    lab.start(execute)
    (slot,) = eventually(execute.slots, all_have(MyAddress=matching("CCBID=")))
    assert endpoint(slot) == (vpn.address, 9618)
    assert lab.submit.dial(vpn.address) == "unreachable"

    assert lab.submit.start_job(on=execute).finish().starts == 1

    assert [each.reverse for each in lab.connections(execute, lab.submit, "REQUEST_CLAIM")] == [
        True
    ]


@pytest.mark.requirement("SIT-12")
@pytest.mark.unstarted("submit")
@pytest.mark.config("manager", NEGOTIATOR_TIMEOUT=3)
def test_job_waits_while_its_submit_host_advertises_an_unroutable_interface(lab, faults, execute):
    vpn = unroutable(lab.submit)
    lab.submit.host.controls.add_interface("vpn0", vpn.interface)
    lab.start(lab.submit)
    job = lab.submit.start_job(on=execute)

    lab.manager.wait_for_log("negotiator", f"(?i)failed to connect.*{vpn.address}")
    assert job.events() == [Submitted]

    lab.submit.configure(NETWORK_INTERFACE="eth0")
    faults.restart(lab.submit, "master")
    assert job.finish().starts == 1


@pytest.mark.requirement("SIT-13")
@pytest.mark.applies(platforms=LINUX)
@RECONNECTABLE
@pytest.mark.topology("private-submit")
@pytest.mark.unstarted("submit")
def test_job_from_behind_nat_outlives_the_loss_of_its_connection(lab, faults, execute):
    faults.nat(lab.submit)
    lab.start()
    job = start_job_without_transfer(lab, execute)
    job.wait_until_running()

    faults.reset_open(lab.submit, execute)

    assert_reconnects_and_ends(lab, job)


@pytest.mark.requirement("SIT-14")
@pytest.mark.applies(platforms=LINUX, versions=">=25.13")
@RECONNECTABLE
@pytest.mark.topology("private-ends")
@pytest.mark.unstarted("submit", "execute")
@pytest.mark.config(CCB_RECONNECT_TIME=2)
def test_job_between_two_nats_outlives_a_restart_of_the_broker(lab, faults, execute):
    faults.nat(lab.submit)
    faults.nat(execute)
    lab.start()
    job = start_job_without_transfer(lab, execute)
    job.wait_until_running()

    faults.restart(lab.manager, "collector")

    assert_reconnects_and_ends(lab, job)


@pytest.mark.requirement("SIT-15")
@pytest.mark.topology("manager-port")
@pytest.mark.unstarted("execute")
def test_manager_on_another_port_brokers_at_that_port(lab, faults, execute):
    faults.nat(execute)
    lab.start(execute)
    eventually(execute.slots, all_have(MyAddress=matching("CCBID=[^&]*(:|%3a)9700")))

    assert lab.submit.start_job(on=execute).finish().starts == 1

    brokering = lab.connections(target=lab.manager, at=("CCB_REGISTER", "CCB_REQUEST"))
    assert {(each.source, each.port) for each in brokering} == {("submit", 9700), ("worker", 9700)}
