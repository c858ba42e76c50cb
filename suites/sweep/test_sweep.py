import pytest

from crosswind.chaos.scenarios import FAULTS, SCENARIOS
from crosswind.testing import LINUX

pytestmark = [pytest.mark.sweep, pytest.mark.applies(platforms=LINUX), pytest.mark.timeout(3600)]


@pytest.mark.requirement("SWEEP-01", "INV-01")
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_step_survives(sweep, scenario, fault):
    sweep.run(scenario, fault)
