import pytest

from crosswind.testing import eventually

pytestmark = [pytest.mark.network, pytest.mark.unstarted("submit", "execute")]

wildcard = pytest.mark.config("manager", ALLOW_CONFIG="*/*.lab.test")


def decision(client, server) -> str:
    """What the server's collector says to the client: "allowed" or "denied".

    No other level implies CONFIG and no daemon needs it, so its lists alone decide.
    """
    done = client.try_tool(
        "condor_ping", "-verbose", "-address", server.address_file("collector")[0], "CONFIG"
    )
    if done.status == 0:
        return "allowed"
    assert "DENIED" in done.stdout + done.stderr, f"no decision: {done}"
    return "denied"


@pytest.mark.requirement("NET-13")
@pytest.mark.unstarted
@pytest.mark.config("manager", ALLOW_CONFIG="*/worker.lab.test")
def test_exact_name_needs_no_reverse_record(lab, faults, execute):
    faults.dns_missing(execute, forward=False)
    assert lab.manager.resolve(execute.address) is None

    lab.start(lab.manager)

    assert decision(execute, lab.manager) == "allowed"
    assert decision(lab.submit, lab.manager) == "denied"


@pytest.mark.requirement("NET-14")
@wildcard
def test_wildcard_needs_a_reverse_name_that_leads_back_to_the_peer(lab, faults, execute):
    faults.dns_mismatch(execute, seen_by=lab.manager)

    assert decision(execute, lab.manager) == "denied"
    assert decision(lab.submit, lab.manager) == "allowed"


@pytest.mark.requirement("NET-14")
@wildcard
def test_wildcard_matches_no_peer_without_a_name_in_its_domain(lab, faults, execute):
    faults.dns_missing(execute, forward=False, seen_by=lab.manager)
    with faults.dns_alias(lab.submit, name="submit.elsewhere.test", seen_by=lab.manager):
        assert decision(execute, lab.manager) == decision(lab.submit, lab.manager) == "denied"

    assert decision(lab.manager, lab.manager) == "allowed"


@pytest.mark.requirement("NET-15")
@wildcard
def test_decision_outlasts_a_change_in_dns_either_way(lab, faults, execute):
    assert decision(execute, lab.manager) == "allowed"

    with faults.dns_mismatch(execute), faults.dns_mismatch(lab.submit):
        assert lab.manager.resolve(execute.address) != execute.fqdn
        assert decision(execute, lab.manager) == "allowed"
        assert decision(lab.submit, lab.manager) == "denied"

    assert decision(lab.submit, lab.manager) == "denied"
    lab.manager.reconfig()
    eventually(lambda: decision(lab.submit, lab.manager), "allowed", what="the decision")


@pytest.mark.requirement("NET-19")
@wildcard
@pytest.mark.config("manager", DNS_CACHE_REFRESH=2)
def test_change_in_dns_is_seen_after_the_refresh_interval(lab, faults, execute):
    def the_decision():
        return decision(execute, lab.manager)

    assert the_decision() == "allowed"

    with faults.dns_mismatch(execute):
        eventually(the_decision, "denied")

    eventually(the_decision, "allowed")


@pytest.mark.requirement("NET-16")
@pytest.mark.unstarted
@pytest.mark.parametrize(
    "entry", ["*/{0.fqdn}", "*/{0.address}", "*/{0.name}.*"], ids=["exact", "exact-ip", "wildcard"]
)
def test_deny_wins_over_allow(lab, execute, entry):
    allowed = ", ".join(entry.format(node) for node in (execute, lab.submit))
    lab.manager.configure(ALLOW_CONFIG=allowed, DENY_CONFIG=entry.format(execute))

    lab.start(lab.manager)

    assert decision(execute, lab.manager) == "denied"
    assert decision(lab.submit, lab.manager) == "allowed"


@pytest.mark.requirement("NET-16")
def test_level_without_entries_refuses_everyone(lab, execute):
    assert lab.manager.knob("ALLOW_CONFIG") is None
    assert decision(execute, lab.manager) == decision(lab.manager, lab.manager) == "denied"

    lab.manager.reconfig(ALLOW_CONFIG="*")

    eventually(lambda: decision(execute, lab.manager), "allowed", what="the decision")


@pytest.mark.requirement("DEF-3809")
@pytest.mark.incident(ticket=3809)
@pytest.mark.config("manager", ALLOW_CONFIG="*/*.lab.test")
@pytest.mark.parametrize("name", ["worker.lab.test.elsewhere.test", "worker.lab.tester.test"])
def test_wildcard_domain_matches_only_at_the_end_of_a_name(lab, faults, execute, name):
    faults.dns_alias(execute, name=name, seen_by=lab.manager)

    assert decision(lab.submit, lab.manager) == "allowed"
    assert decision(execute, lab.manager) == "denied", f"*.lab.test admitted {name}"
