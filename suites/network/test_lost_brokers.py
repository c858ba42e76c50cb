import pytest

from crosswind.testing import Submitted, always

BROKER = {"pool": "home", "roles": ["manager"]}

pytestmark = [
    pytest.mark.network,
    pytest.mark.incident,
    pytest.mark.requirement("SIT-07"),
    pytest.mark.topology("single", first=BROKER, second=BROKER),
    # Two collectors that report to each other can deadlock for 20 s as they start, and the worker
    # would then advertise only one of its brokers.
    pytest.mark.config(COLLECTOR_HOST="$(CONDOR_HOST)"),
    pytest.mark.config(
        "worker",
        CCB_ADDRESS="first.lab.test, second.lab.test",
        PRIVATE_NETWORK_NAME="workers",
        CCB_RECONNECT_TIME=2,
    ),
    pytest.mark.config("submit", CCB_TIMEOUT=5),
    pytest.mark.unstarted("worker"),
]


@pytest.mark.parametrize("survivor", ["first", "second"])
def test_private_host_can_be_claimed_again_when_one_broker_returns(lab, faults, execute, survivor):
    faults.nat(execute)
    lab.start()
    running = lab.submit.start_job()
    running.wait_until_running()

    for broker in ("first", "second"):
        lab[broker].stop()
    waiting = lab.submit.start_job()
    always(waiting.events, [Submitted], seconds=4)

    lab.start(lab[survivor])

    assert waiting.finish().starts == 1
    assert running.finish().starts == 1
    assert lab.connections(lab.submit, lab[survivor], at="CCB_REQUEST")
