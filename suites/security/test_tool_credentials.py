"""How tools get credentials, and who they are taken for."""

import re
from ipaddress import ip_network

import pytest

from crosswind.testing import LINUX, Program, eventually, matching

pytestmark = [pytest.mark.security, pytest.mark.applies(platforms=LINUX)]


def knobs(**values):
    """An environment that sets these knobs for one run of a tool."""
    return {f"_CONDOR_{name}": str(value) for name, value in values.items()}


BY_FS = knobs(SEC_CLIENT_AUTHENTICATION_METHODS="FS")


def ping(client, address, level, **options):
    return client.try_tool("condor_ping", "-verbose", "-address", address, level, **options)


def user_in(answer):
    """Whom the daemon took the caller of a ping for, or all that was said if it refused."""
    mapped = re.search(r"Remote Mapping: +(\S+)@", answer.stdout)
    return mapped[1] if mapped else str(answer)


@pytest.mark.requirement("DEF-3860")
@pytest.mark.incident(ticket=3860)
@pytest.mark.unstarted("submit", "execute")
def test_local_user_is_known_by_fs_through_the_hosts_forwarded_port(lab, faults):
    submit = lab.submit
    public = faults.nat(submit, forward=9618).address
    submit.configure(TCP_FORWARDING_HOST=public)
    lab.start(submit)
    address = submit.address_file("schedd")[0]

    answer = ping(submit, address, "WRITE", user=submit.host.user, env=BY_FS)

    assert user_in(answer) == submit.host.user, f"FS failed at the public address: {answer}"
    # Having crossed the router, the call had another target for the tool than for the schedd.
    assert address == matching(f"^<{public}:")
    eventually(lambda: lab.connections(submit, at="DC_SEC_QUERY"))


@pytest.mark.requirement("DEF-3695")
@pytest.mark.incident(ticket=3695)
@pytest.mark.unstarted("submit", "execute")
def test_client_that_stays_root_is_taken_for_condor_by_fs(lab):
    collector = lab.manager.address_file("collector")[0]
    assert user_in(ping(lab.manager, collector, "WRITE", env=BY_FS)) == "condor"

    # Like the Python bindings, a tool with these ids does not change to the condor account.
    as_root = ping(lab.manager, collector, "WRITE", env={**BY_FS, "CONDOR_IDS": "0.0"})

    assert (user := user_in(as_root)) == "condor", f"root was taken for {user}"


@pytest.mark.requirement("DEF-3195")
@pytest.mark.incident(ticket=3195)
@pytest.mark.unstarted("submit", "execute")
def test_ping_at_the_allow_level_needs_no_authentication(lab, execute):
    collector = lab.manager.address_file("collector")[0]
    # FS proves nothing between hosts.
    nameless = BY_FS | knobs(
        SEC_CLIENT_AUTHENTICATION="OPTIONAL",
        SEC_CLIENT_ENCRYPTION="OPTIONAL",
        SEC_CLIENT_INTEGRITY="OPTIONAL",
    )
    assert ping(execute, collector, "DAEMON").status == 0
    assert ping(execute, collector, "DAEMON", env=nameless).status != 0

    answer = ping(execute, collector, "ALLOW", env=nameless)

    assert answer.status == 0, f"a ping for ALLOW was refused: {answer}"


@pytest.mark.requirement("DEF-239")
@pytest.mark.incident(ticket=239)
@pytest.mark.unstarted("submit", "execute")
def test_token_request_that_a_rule_approves_gives_its_token(lab, execute):
    for address in execute.addresses:
        rule = ("-netblock", ip_network(address), "-lifetime", 600)
        lab.manager.tool("condor_token_request_auto_approve", *rule)

    wanted = ("-identity", "condor@home.lab.test", "-authz", "ADVERTISE_STARTD")
    done = execute.try_tool("condor_token_request", *wanted, "-token", "requested")

    assert lab.manager.log("collector", "approved via auto-approval rule")
    assert done.status == 0, f"the approved request failed: {done}"
    listed = execute.tool("condor_token_list")
    assert listed == matching(r'"scope":"condor:\W*ADVERTISE_STARTD".*requested')


@pytest.mark.requirement("DEF-3804")
@pytest.mark.incident(ticket=3804)
@pytest.mark.unstarted
@pytest.mark.config("execute", SEC_PASSWORD_FILE="$(SPOOL)/password")
def test_root_stores_the_pool_password_with_add_pwd(execute):
    file = execute.knob("SEC_PASSWORD_FILE")
    execute.tool("condor_store_cred", "add", "-f", f"{file}.wanted", "-p", "sesame")
    assert not execute.host.exists(file)

    done = execute.try_tool("condor_store_cred", "add-pwd", "-c", "-p", "sesame")

    assert done.status == 0, f"the pool password was not stored: {done}"
    assert execute.host.read(file) == execute.host.read(f"{file}.wanted")


@pytest.mark.requirement("DEF-3754")
@pytest.mark.incident(ticket=3754)
@pytest.mark.unstarted("submit", "execute")
@pytest.mark.config(
    "manager",
    COLLECTOR_BOOTSTRAP_SSL_CERTIFICATE=True,
    SEC_READ_AUTHENTICATION_METHODS="IDTOKENS, FS, SSL",
)
@pytest.mark.applies(securities=["idtokens"])
def test_tool_trusts_no_new_server_when_its_terminal_gives_no_answer(lab, execute):
    def ping_and_type(keys, known_hosts):
        tool = [execute.dialect.tool("condor_ping"), "-address", collector]
        env = execute.dialect.environment | knobs(
            SEC_CLIENT_AUTHENTICATION="REQUIRED",
            SEC_CLIENT_AUTHENTICATION_METHODS="SSL",
            SEC_KNOWN_HOSTS=f"{execute.host.scratch}/jobs/{known_hosts}",
        )
        terminal = execute.install(Program("at-terminal"))
        return execute.host.run([terminal, keys, *tool, "READ"], env=env)

    collector = lab.manager.address_file("collector")[0]
    assert ping_and_type("yes\n", "answered").status == 0

    done = ping_and_type("\N{END OF TRANSMISSION}", "unanswered")

    asked = done.stdout.count("'yes' or 'no'")
    assert asked == 1, f"the tool asked {asked} times"
    assert done.status == 1
