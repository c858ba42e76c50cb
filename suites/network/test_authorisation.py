import pytest

pytestmark = pytest.mark.network


def decision(client, server, level="CONFIG") -> str:
    """What the server's collector says to the client: "allowed" or "denied".

    No other level implies CONFIG and no daemon needs it, so its lists alone decide.
    """
    done = client.try_tool("condor_ping", "-verbose", "-address", f"<{server.address}:9618>", level)
    if done.status == 0:
        return "allowed"
    assert "DENIED" in done.stdout + done.stderr, f"no decision: {done}"
    return "denied"


@pytest.mark.requirement("NET-14")
@pytest.mark.unstarted("submit", "execute")
@pytest.mark.config("manager", ALLOW_CONFIG="*/*.lab.test")
def test_wildcard_needs_a_reverse_name_that_leads_back_to_the_peer(lab, faults, execute):
    faults.dns_mismatch(execute, seen_by=lab.manager)

    assert decision(execute, lab.manager) == "denied"
    assert decision(lab.submit, lab.manager) == "allowed"
