import pytest

from crosswind.testing import Submitted, all_have, at_least, between, count, eventually, matching

from .addresses import endpoint

pytestmark = pytest.mark.network

BROKER = "$(COLLECTOR_HOST)"


@pytest.mark.requirement("NET-05")
@pytest.mark.unstarted("execute")
@pytest.mark.config("execute", SHARED_PORT_PORT=9702)
def test_host_behind_a_forwarded_port_advertises_the_public_address(lab, faults, execute):
    public = faults.nat(execute, forward=9702).address
    execute.configure(TCP_FORWARDING_HOST=public)

    lab.start(execute)

    assert endpoint(execute.slots()[0]) == (public, 9702)
    assert lab.submit.dial(execute, 9702) == "silent"
    assert lab.submit.start_job(on=execute).finish().starts == 1


@pytest.mark.requirement("NET-07")
@pytest.mark.unstarted("execute")
@pytest.mark.config("execute", CCB_ADDRESS=BROKER)
def test_host_that_accepts_no_connection_runs_jobs_through_ccb(lab, faults, execute):
    faults.nat(execute)
    lab.start(execute)
    eventually(execute.slots, all_have(MyAddress=matching("CCBID=")))

    assert lab.submit.start_job(on=execute).finish().starts == 1

    assert lab.connections(lab.submit, lab.manager, "CCB_REQUEST")
    reversed_ = {each.name for each in lab.connections(execute, lab.submit) if each.reverse}
    assert reversed_ >= {"REQUEST_CLAIM", "ACTIVATE_CLAIM"}
    assert lab.submit.dial(execute) == "silent"


@pytest.mark.requirement("NET-08")
@pytest.mark.unstarted("execute")
@pytest.mark.config("execute", CCB_RECONNECT_TIME=10, **{"STARTD.CCB_ADDRESS": BROKER})
@pytest.mark.config("execute", USE_SHARED_PORT=False)
def test_lost_registration_is_renewed_after_the_reconnect_time(lab, faults, execute):
    def registrations():
        return lab.connections(execute, lab.manager, "CCB_REGISTER")

    faults.block(None, execute, how="refuse")
    lab.start(execute)
    assert lab.submit.dial(execute) == "refused"

    faults.reset_open(execute, lab.manager, at="CCB_REGISTER")

    lost, renewed = eventually(registrations, count(2))
    assert renewed.opened - lost.ended == between(8.5, 18)
    assert lab.submit.start_job(on=execute).finish().starts == 1


@pytest.mark.requirement("NET-09")
@pytest.mark.topology("single", outsider={"pool": "home", "roles": ["execute"]})
@pytest.mark.config("execute", CCB_ADDRESS=BROKER)
@pytest.mark.config("submit", "worker", PRIVATE_NETWORK_NAME="inside")
@pytest.mark.config("outsider", PRIVATE_NETWORK_NAME="outside")
def test_peers_in_one_private_network_bypass_ccb(lab, execute):
    eventually(lab.manager.status, count(2, MyAddress=matching("CCBID=")))

    lab.submit.start_job(on=execute).finish()
    assert lab.connections(lab.submit, execute, "REQUEST_CLAIM")
    assert lab.connections(lab.submit, lab.manager, "CCB_REQUEST") == []

    lab.submit.start_job(on=lab["outsider"]).finish()
    assert lab.connections(lab.submit, lab.manager, "CCB_REQUEST")
    assert lab.connections(lab.submit, lab["outsider"]) == []


@pytest.mark.requirement("NET-10")
@pytest.mark.applies(versions=">=25.13")
@pytest.mark.unstarted("submit", "execute")
@pytest.mark.config("submit", "execute", CCB_ADDRESS=BROKER)
def test_broker_relays_between_two_private_hosts(lab, faults, execute):
    faults.partition(lab.submit, execute)
    lab.start()
    eventually(execute.slots, all_have(MyAddress=matching("CCBID=")))
    assert lab.submit.dial(execute) == execute.dial(lab.submit) == "silent"

    assert lab.submit.start_job(on=execute, input_bytes=2_000_000).finish().starts == 1


@pytest.mark.requirement("NET-10")
@pytest.mark.config("submit", "execute", CCB_ADDRESS=BROKER)
@pytest.mark.config(CCB_SERVER_STREAMING=False, CCB_CLIENT_STREAMING=False, CCB_TIMEOUT=5)
def test_job_waits_between_two_private_hosts_when_the_broker_does_not_relay(lab, faults, execute):
    def claim_attempts():
        return lab.connections(lab.submit, lab.manager, "CCB_REQUEST")

    eventually(execute.slots, all_have(MyAddress=matching("CCBID=")))
    with faults.block([lab.submit, execute], [lab.submit, execute], how="refuse"):
        job = lab.submit.start_job(on=execute)
        eventually(claim_attempts, count(at_least(2)))
        assert job.events() == [Submitted]

    assert job.finish().starts == 1
