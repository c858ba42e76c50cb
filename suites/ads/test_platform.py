import pytest

from crosswind.testing import all_have

pytestmark = pytest.mark.ads


@pytest.mark.vm
@pytest.mark.requirement("ADS-03")
def test_slot_reports_the_platform_of_its_host(execute):
    assert execute.slots() == all_have(Arch=execute.platform.arch, OpSys=execute.platform.opsys)
