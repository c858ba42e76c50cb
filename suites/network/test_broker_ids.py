"""A private host's address follows the id that its broker gives it."""

import pytest

from crosswind.testing import (
    all_have,
    eventually,
    other_than,
)

from ..activate.recovery import RECONNECTABLE

pytestmark = [pytest.mark.network, RECONNECTABLE]


@pytest.mark.requirement("DEF-CCBID")
@pytest.mark.incident(finding="stale-ccb-address")
@pytest.mark.config(
    "execute", CCB_ADDRESS="$(COLLECTOR_HOST)", PRIVATE_NETWORK_NAME="inside", CCB_RECONNECT_TIME=2
)
@pytest.mark.config("execute", UPDATE_INTERVAL=2)
# The broker saves its records when it polls, so it is sure to lose this one.
@pytest.mark.config("manager", CCB_POLLING_INTERVAL=600)
@pytest.mark.pool_time
def test_private_host_advertises_the_new_id_that_its_broker_gave_it(lab, faults, execute):
    (old,) = {slot["MyAddress"] for slot in execute.slots()}

    faults.kill(lab.manager, "collector")

    lab.manager.wait_for_log("collector", "has no reconnect info")
    eventually(execute.slots, all_have(MyAddress=other_than(old)), within=40)
    assert lab.submit.start_job().finish().starts == 1
