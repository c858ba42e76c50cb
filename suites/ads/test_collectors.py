import pytest

from crosswind.testing import (
    DEFAULT,
    EMPTY,
    NOT_EMPTY,
    all_have,
    always,
    at_most,
    count,
    eventually,
    has,
)

from .queries import after_updates

pytestmark = pytest.mark.ads

two_collectors = pytest.mark.topology("single", backup={"pool": "home", "roles": ["manager"]})
over_udp = pytest.mark.config(USE_SHARED_PORT=False, UPDATE_COLLECTOR_WITH_TCP=False)


@pytest.mark.requirement("ADS-15")
@pytest.mark.parametrize("protocol", ["tcp", pytest.param("udp", marks=over_udp)])
def test_ads_return_to_a_collector_that_was_killed(lab, faults, execute, protocol):
    (before,) = execute.slots()

    faults.kill(lab.manager, "collector")

    eventually(lambda: lab.manager.status("-collector"), what="ads of the new collector")
    same_startd = all_have(DaemonStartTime=before["DaemonStartTime"])
    two_updates = 25 + lab.clock.allowance
    eventually(execute.slots, same_startd, within=two_updates, what=f"slots sent over {protocol}")


@pytest.mark.requirement("ADS-15")
def test_updates_resume_after_their_connection_is_reset(lab, faults, execute):
    (before,) = execute.slots()

    faults.reset_open(execute, lab.manager, at="UPDATE_STARTD_AD")

    after = after_updates(execute, 2)
    assert after == has(DaemonStartTime=before["DaemonStartTime"], UpdatesLost=at_most(2))


@pytest.mark.requirement("ADS-16")
@two_collectors
def test_every_collector_gets_updates_and_withdrawals(lab, execute):
    for collector in lab.all("manager"):
        assert after_updates(execute, 1, at=collector) == has(Machine=execute.fqdn)

    execute.tool("condor_off", "-daemon", "startd")

    for collector in lab.all("manager"):
        eventually(collector.status, EMPTY)


@pytest.mark.requirement("ADS-16")
@two_collectors
@pytest.mark.unstarted("execute")
@pytest.mark.parametrize("how", ["refuse", "drop"])
def test_first_collector_being_down_does_not_keep_updates_from_the_second(
    lab, faults, execute, how
):
    with faults.block(execute, lab["cm"], how=how):
        lab.start(execute, wait=False)
        assert after_updates(execute, 2, at=lab["backup"]) == has(UpdatesLost=0)
        assert lab["cm"].status() == EMPTY

    eventually(lab["cm"].status, all_have(Machine=execute.fqdn))


@pytest.mark.requirement("ADS-17")
@two_collectors
@pytest.mark.unstarted("submit")
def test_query_is_answered_while_one_collector_is_dead(lab, faults, execute):
    eventually(lab["backup"].status, NOT_EMPTY)
    dead = faults.block(lab.submit, lab["cm"], how="refuse")

    # A tool picks its first collector at random, so ask until one has picked the dead one.
    for _ in range(30):
        assert lab.submit.status() == all_have(Machine=execute.fqdn)
        if dead.hits():
            break


@pytest.mark.requirement("ADS-18")
@pytest.mark.config("execute", NUM_SLOTS=3)
def test_updates_of_every_slot_share_one_tcp_connection(lab, execute):
    after_updates(execute, 3)

    updates = lab.connections(execute, lab.manager, "UPDATE_STARTD_AD")
    assert [(each.protocol, each.is_open) for each in updates] == [("tcp", True)]
    assert "udp" not in {each.protocol for each in lab.connections(execute, lab.manager)}


@pytest.mark.requirement("ADS-19")
@pytest.mark.config(USE_SHARED_PORT=False)
@pytest.mark.config("execute", UPDATE_COLLECTOR_WITH_TCP=False)
@pytest.mark.applies(securities=["idtokens", "ssl", "kerberos"])
def test_updates_go_over_udp_on_request(lab, faults, execute):
    # The security session was made over TCP, and that is the last need for it.
    faults.block(execute, lab.manager, protocol="tcp", established=True, how="refuse")
    assert execute.dial(lab.manager) == "refused"

    assert after_updates(execute, 2) == has(AuthenticatedIdentity="condor@home.lab.test")


@pytest.mark.requirement("ADS-19")
@pytest.mark.config("execute", UPDATE_COLLECTOR_WITH_TCP=False)
@pytest.mark.parametrize(
    "_exception",
    [
        pytest.param(
            "listed",
            marks=pytest.mark.config(USE_SHARED_PORT=False, TCP_UPDATE_COLLECTORS="$(CONDOR_HOST)"),
        ),
        pytest.param(
            "shared-port",
            marks=pytest.mark.config("worker", COLLECTOR_HOST="$(CONDOR_HOST):9618?sock=collector"),
        ),
    ],
)
def test_some_collectors_get_tcp_all_the_same(lab, execute, _exception):
    after_updates(execute, 2)

    assert {each.protocol for each in lab.connections(execute, lab.manager)} == {"tcp"}


@pytest.mark.requirement("ADS-20")
def test_direct_query_by_name_is_answered_by_the_startd(lab, execute):
    slots = lab.submit.status("-direct", execute.fqdn)

    assert slots == count(1, Name=f"slot1@{execute.fqdn}")
    assert lab.connections(lab.submit, execute, ("QUERY_STARTD_ADS", "QUERY_MULTIPLE_ADS"))


@pytest.mark.requirement("ADS-20")
def test_direct_query_by_address_needs_no_collector(lab, execute):
    (slot,) = execute.slots()

    lab.manager.stop()

    assert lab.submit.status("-direct", slot["MyAddress"]) == count(1, Name=slot["Name"])
    assert execute.direct_slots() == count(1, Name=slot["Name"])


@pytest.mark.requirement("ADS-27")
@pytest.mark.topology("single", neighbour={"pool": "home", "roles": ["execute"]})
@pytest.mark.unstarted
@pytest.mark.parametrize(
    ("knob", "value"),
    [
        ("ALLOW_ADVERTISE_STARTD", "*/neighbour.*"),
        ("DENY_ADVERTISE_STARTD", "*/worker.*"),
        ("COLLECTOR_REQUIREMENTS", 'Machine =!= "worker.lab.test"'),
    ],
    ids=["allow", "deny", "requirements"],
)
def test_collector_stores_no_update_that_its_policy_refuses(lab, execute, knob, value):
    lab.manager.configure(**{knob: value})
    lab.start(lab.manager, lab["neighbour"])

    lab.start(execute, wait=False)

    eventually(lambda: lab.connections(execute, lab.manager, "UPDATE_STARTD_AD"), what="updates")
    always(lab.manager.status, all_have(Machine=lab["neighbour"].fqdn), seconds=3)
    lab.manager.reconfig(**{knob: DEFAULT})
    eventually(execute.slots, count(1))


@pytest.mark.requirement("DEF-2579")
@pytest.mark.incident(ticket=2579)
@pytest.mark.topology(spare={"pool": "home", "roles": ["manager"]})
@pytest.mark.config("submit", "execute", COLLECTOR_HOST="cm.lab.test")
@pytest.mark.config(SSL_SKIP_HOST_CHECK=True)
@pytest.mark.pool_time
def test_ads_follow_the_collectors_name_to_another_address(lab, faults, execute):
    def ads_at_the_new_address():
        wanted = [(execute, "startd"), (execute, "master"), (lab.submit, "schedd")]
        return [kind for node, kind in wanted if node.ads(kind, at=lab["spare"])]

    assert ads_at_the_new_address() == EMPTY

    faults.dns_moved(lab.manager, to=lab["spare"], seen_by=[execute, lab.submit])
    assert execute.resolve(lab.manager.fqdn) == lab["spare"].address
    lab.manager.stop()

    updates = 40 + lab.clock.allowance
    eventually(ads_at_the_new_address, ["startd", "master", "schedd"], within=updates)
