import pytest

from crosswind.testing import EMPTY, NOT_EMPTY, count, eventually

from .queries import daemon_ads_of

pytestmark = pytest.mark.ads


@pytest.mark.requirement("ADS-13")
@pytest.mark.config("execute", NUM_SLOTS=2)
@pytest.mark.parametrize("manner", ["graceful", "fast"])
def test_startd_that_is_turned_off_withdraws_its_ads(execute, manner):
    eventually(execute.slots, count(2))
    eventually(daemon_ads_of(execute), count(1))

    execute.tool("condor_off", f"-{manner}", "-daemon", "startd")

    eventually(execute.slots, EMPTY)
    eventually(daemon_ads_of(execute), EMPTY)
    eventually(lambda: execute.ads("master"), NOT_EMPTY, what="master ads")
