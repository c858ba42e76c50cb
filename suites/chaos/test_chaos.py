import pytest

from crosswind.testing import LINUX

# `--minutes` sets the length, and every wait within a round has its own limit.
pytestmark = [pytest.mark.chaos, pytest.mark.applies(platforms=LINUX), pytest.mark.timeout(0)]


@pytest.mark.requirement("CHAOS-01", "INV-01")
def test_pool_survives_overlapping_faults(run_chaos):
    run_chaos()
