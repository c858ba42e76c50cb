import pytest

from crosswind.testing import LINUX, all_have, eventually

pytestmark = [
    pytest.mark.security,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.variant(network="ipv6", security="kerberos"),
    pytest.mark.unstarted,
]


@pytest.mark.requirement("SEC-K6")
@pytest.mark.parametrize("unchecked", [False, True], ids=["checked", "unchecked"])
def test_startd_joins_its_pool_by_kerberos_over_ipv6(lab, execute, unchecked):
    for node in (lab.manager, execute):
        node.configure(DISABLE_AUTHENTICATION_IP_CHECK=unchecked)

    lab.start(lab.manager, wait=False)
    eventually(lambda: lab.manager.address_file("collector"))
    lab.start(execute, wait=False)

    def failures():
        return [line.text for line in execute.log("startd", "Failed to authenticate using KERB")]

    seen = eventually(lambda: failures() or execute.slots())
    # The lab would take a running pool that cannot authenticate for its own mistake.
    lab.manager.stop()

    assert not failures(), f"the startd failed to authenticate: {failures()[0]}"
    assert seen == all_have(AuthenticationMethod="KERBEROS")
