"""What `crosswind replay` runs. Its name keeps it out of every profile."""

import pytest

from crosswind.run.replaying import Replay
from crosswind.testing import LINUX

pytestmark = [pytest.mark.chaos, pytest.mark.applies(platforms=LINUX), pytest.mark.timeout(0)]


@pytest.mark.requirement("INV-01")
def test_saved_plan_breaks_no_invariant(trials, saved_plan, pytestconfig):
    options = pytestconfig.option
    Replay(trials, saved_plan, options.labs).run(options.times, shrinking=options.shrink)
