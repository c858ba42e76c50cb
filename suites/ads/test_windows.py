import pytest

from crosswind.testing import ABSENT, WINDOWS_X86_64, all_have

pytestmark = [
    pytest.mark.ads,
    pytest.mark.requirement("ADS-06"),
    pytest.mark.applies(platforms=WINDOWS_X86_64),
]


@pytest.mark.topology("single", submit=None, neighbour={"pool": "home", "roles": ["execute"]})
def test_only_the_windows_slot_has_the_version_of_windows(lab, execute):
    system = execute.host.system

    assert execute.slots() == all_have(
        OpSys="WINDOWS", WindowsMajorVersion=system.major, WindowsBuildNumber=system.build
    )
    assert lab["neighbour"].slots() == all_have(
        OpSys="LINUX", WindowsMajorVersion=ABSENT, WindowsBuildNumber=ABSENT
    )
