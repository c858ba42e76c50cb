import re

import pytest

from crosswind.testing import EMPTY, LINUX, all_have, eventually, has, satisfies

from .handshakes import MANAGER_ONLY, REASONS_LOGGED, assert_kept_out, handshake

pytestmark = [
    pytest.mark.security,
    pytest.mark.variant(security="idtokens"),
    pytest.mark.applies(platforms=LINUX),
    REASONS_LOGGED,
]

BY_TOKEN = all_have(AuthenticationMethod="IDTOKENS")
#: A host without credentials can then open a private channel to the collector, and ask for some.
TRUSTS_THE_COLLECTOR = pytest.mark.config("execute", BOOTSTRAP_SSL_SERVER_TRUST=True)
PENDING = r"admin to approve request ID (\d+)"


@pytest.fixture
def tokens(lab, execute):
    """The execute host begins with no token, and with no key from which to make one."""
    lab.security.idtokens.strip(execute)
    return lab.security.idtokens


@pytest.mark.requirement("SEC-15")
@MANAGER_ONLY
def test_token_is_refused_once_it_has_expired(lab, execute, tokens):
    tokens.issue(lab.manager, execute, "-lifetime", 1, user="condor")
    eventually(lambda: handshake(execute, lab.manager), has(admitted=False))

    execute.start()

    assert_kept_out(execute, lab.manager, "collector", r"token has been expired for \d+ seconds")

    tokens.issue(lab.manager, execute, "-lifetime", 3600, user="condor")
    eventually(execute.slots, BY_TOKEN)


@pytest.mark.requirement("SEC-16")
@MANAGER_ONLY
def test_revoked_token_is_refused_and_another_of_its_identity_is_not(lab, execute, tokens):
    tokens.issue(lab.manager, execute, user="condor")
    assert handshake(execute, lab.manager) == has(admitted=True)
    (serial,) = re.findall(r'"jti":"(\w+)"', execute.tool("condor_token_list"))

    lab.manager.reconfig(SEC_TOKEN_REVOCATION_EXPR=f'jti =?= "{serial}"')

    eventually(lambda: handshake(execute, lab.manager), has(admitted=False))
    execute.start()
    assert_kept_out(execute, lab.manager, "collector", f"{serial}.* has been revoked")

    tokens.issue(lab.manager, execute, user="condor")
    eventually(execute.slots, BY_TOKEN)


@pytest.mark.requirement("SEC-17")
@MANAGER_ONLY
def test_tokens_stand_and_fall_with_the_key_that_signed_them(lab, execute, tokens):
    tokens.new_key(lab.manager, name="NEXT")
    lab.manager.reconfig()
    tokens.issue(lab.manager, lab.submit, "-key", "NEXT", user="heir")
    tokens.issue(lab.manager, execute, user="condor")
    heir = has(admitted=True, identity="heir@home.lab.test")
    eventually(lambda: handshake(lab.submit, lab.manager, "WRITE"), heir)
    assert handshake(execute, lab.manager) == has(admitted=True)

    tokens.new_key(lab.manager, name="POOL")

    execute.start()
    assert_kept_out(execute, execute, "startd", "Hash supplied by server doesn't match")
    assert handshake(lab.submit, lab.manager, "WRITE") == heir

    tokens.issue(lab.manager, execute, user="condor")
    eventually(execute.slots, BY_TOKEN)


@pytest.mark.requirement("SEC-18")
@MANAGER_ONLY
def test_token_gives_only_the_authorisations_that_it_names(lab, execute, tokens):
    tokens.issue(lab.manager, execute, "-authz", "ADVERTISE_STARTD", user="condor")

    lab.start(execute)

    assert execute.slots() == BY_TOKEN
    lab.manager.wait_for_log("collector", "limited authorization .* UPDATE_MASTER_AD")
    assert execute.ads("master") == EMPTY

    tokens.issue(lab.manager, execute, "-authz", "ADVERTISE_MASTER", user="condor")
    execute.reconfig()
    eventually(lambda: execute.ads("master"), BY_TOKEN)


@pytest.mark.requirement("SEC-19")
@TRUSTS_THE_COLLECTOR
@MANAGER_ONLY
def test_startd_asks_for_a_token_and_joins_when_its_request_is_approved(lab, execute, tokens):
    execute.start()

    assert_kept_out(execute, execute, "startd", PENDING)
    request = re.search(PENDING, execute.log("startd", PENDING)[0].text)[1]
    assert lab.manager.query("condor_token_request_list", "-reqid", request) == all_have(
        PeerLocation=satisfies("its address", execute.addresses.__contains__),
        LimitAuthorization="ADVERTISE_STARTD",
    )

    tokens.approve(lab.manager, request)

    eventually(execute.slots, BY_TOKEN)
    assert execute.ads("master") == EMPTY


@pytest.mark.requirement("SEC-20")
@pytest.mark.variant(network="ipv4", security="idtokens")
@TRUSTS_THE_COLLECTOR
@MANAGER_ONLY
def test_requests_are_approved_unseen_only_from_the_network_of_a_rule(lab, execute, tokens):
    def approve(network):
        lab.manager.tool(
            "condor_token_request_auto_approve", "-netblock", network, "-lifetime", 600
        )

    approve("192.0.2.0/24")
    execute.start()
    assert_kept_out(execute, execute, "startd", PENDING)

    approve(f"{execute.address}/24")

    eventually(execute.slots, BY_TOKEN)
    lab.manager.wait_for_log("collector", "ADVERTISE_STARTD.* via auto-approval rule")


@pytest.mark.requirement("SEC-21")
def test_user_fetches_a_token_that_names_her_on_another_host(lab, execute):
    def as_user():
        return handshake(execute, lab.submit, "WRITE", daemon="schedd", user="bob", **own_tokens)

    own_tokens = {"SEC_TOKEN_DIRECTORY": f"{execute.host.scratch}/tokens"}
    execute.host.make_folders(own_tokens["SEC_TOKEN_DIRECTORY"], owner="bob")
    assert as_user() == has(admitted=False)
    lab.submit.wait_for_log("schedd", "required authentication .* failed")

    token = lab.submit.tool("condor_token_fetch", user="alice")
    execute.host.write(path := f"{execute.host.scratch}/tokens/fetched", token.encode(), 0o600)
    execute.host.check("chown", "bob", path)

    assert as_user() == has(admitted=True, method="IDTOKENS", identity=f"alice@{lab.submit.fqdn}")
