"""What a schedd needs in order to claim: the secret of its match, or trust of its own."""

import pytest

from crosswind.testing import DEFAULT, Submitted, all_have, eventually

pytestmark = [pytest.mark.claim, pytest.mark.topology("one-slot")]

NO_MATCH_PASSWORD = pytest.mark.config(SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION=False)
#: The startd takes daemon commands from no host of the lab.
ALOOF = {"STARTD.ALLOW_DAEMON": "*/*.elsewhere.test"}
#: Without the pool's signing key, a host can show its own token but check no other.
KEYLESS = {"SEC_TOKEN_POOL_SIGNING_KEY_FILE": "$(SPOOL)/none", "SEC_PASSWORD_DIRECTORY": "$(SPOOL)"}


@pytest.mark.requirement("CLAIM-09")
@pytest.mark.config("execute", **ALOOF, **KEYLESS)
def test_match_password_is_enough_between_hosts_that_share_no_other_trust(lab, execute):
    startd = execute.slots()[0]["MyAddress"]
    assert lab.submit.try_tool("condor_ping", "-address", startd, "DAEMON").status != 0

    assert lab.submit.start_job().finish().starts == 1

    commands = lab.connections(lab.submit, execute, at=("REQUEST_CLAIM", "ACTIVATE_CLAIM"))
    assert [each.resumed for each in commands] == [True, True]


@pytest.mark.requirement("CLAIM-10")
@pytest.mark.config("execute", **ALOOF)
@NO_MATCH_PASSWORD
def test_without_match_passwords_a_claim_needs_daemon_permission(lab, execute):
    job = lab.submit.start_job()

    execute.wait_for_log("startd", r"PERMISSION DENIED .*REQUEST_CLAIM.* DAEMON")
    assert execute.direct_slots() == all_have(State="Unclaimed")
    assert job.events() == [Submitted]

    execute.reconfig(**dict.fromkeys(ALOOF, DEFAULT))
    assert job.finish().starts == 1


@pytest.mark.requirement("CLAIM-10")
@NO_MATCH_PASSWORD
def test_without_match_passwords_an_activation_needs_daemon_permission(lab, execute):
    lab.submit.start_job(keep_claim_idle=600).finish()
    execute.reconfig(**ALOOF, STARTD_ATTRS="Aloof", Aloof=True)
    eventually(execute.direct_slots, all_have(State="Claimed", Activity="Idle", Aloof=True))

    job = lab.submit.start_job()

    execute.wait_for_log("startd", r"PERMISSION DENIED .*\(ACTIVATE_CLAIM.* DAEMON")
    assert job.runs() == []


@pytest.mark.requirement("DEF-NETMASK")
@pytest.mark.config("execute", **{"STARTD.ALLOW_DAEMON": "*/$(IP_ADDRESS)"})
def test_one_address_in_an_allow_list_admits_no_other_host(lab, execute):
    ping = ("condor_ping", "-address", execute.slots()[0]["MyAddress"], "DAEMON")

    assert lab.submit.try_tool(*ping).status != 0, "a host that is not listed was admitted"
    assert execute.try_tool(*ping).status == 0
