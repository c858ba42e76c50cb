"""Who may do what, at each daemon and each level."""

import pytest

from crosswind.testing import HELD, IDLE, LINUX, all_have, eventually, has

from .handshakes import assert_kept_out, handshake

pytestmark = [
    pytest.mark.security,
    pytest.mark.variant(security="idtokens"),
    pytest.mark.applies(platforms=LINUX),
]

#: For each level, a command of that level at each daemon that has one.
COMMANDS = {
    "READ": {
        "master": "DC_QUERY_READY",
        "collector": "QUERY_STARTD_ADS",
        "negotiator": "GET_PRIORITY",
        "schedd": "QUERY_JOB_ADS",
        "startd": "GIVE_STATE",
    },
    "WRITE": {"negotiator": "SET_PRIORITYFACTOR", "schedd": "ACT_ON_JOBS", "startd": "CA_AUTH_CMD"},
    "ADMINISTRATOR": {
        "master": "DAEMONS_OFF",
        "collector": "DC_FETCH_LOG",
        "negotiator": "SET_PRIORITY",
        "schedd": "EDIT_USERREC",
        "startd": "DRAIN_JOBS",
    },
    "CONFIG": dict.fromkeys(
        ("master", "collector", "negotiator", "schedd", "startd"), "DC_NOP_CONFIG"
    ),
    "DAEMON": {
        "master": "DC_SET_READY",
        "collector": "UPDATE_AD_GENERIC",
        "negotiator": "DC_CHILDALIVE",
        "schedd": "RECYCLE_SHADOW",
        "startd": "ACTIVATE_CLAIM",
    },
    "NEGOTIATOR": {
        "collector": "QUERY_STARTD_PVT_ADS",
        "schedd": "NEGOTIATE",
        "startd": "MATCH_INFO",
    },
    "ADVERTISE_MASTER": {"collector": "UPDATE_MASTER_AD"},
    "ADVERTISE_SCHEDD": {"collector": "UPDATE_SCHEDD_AD"},
    "ADVERTISE_STARTD": {"collector": "UPDATE_STARTD_AD", "schedd": "UPDATE_STARTD_AD"},
}
IMPLIES = {
    "READ": set(),
    "WRITE": {"READ"},
    "ADMINISTRATOR": {"WRITE", "READ"},
    "CONFIG": {"READ"},
    "DAEMON": {"WRITE", "READ"},
    "NEGOTIATOR": {"READ"},
    "ADVERTISE_STARTD": {"READ"},
}


def every_daemon_on_one_host(test):
    """`lab.manager` runs them all, and `lab["client"]` runs only tools."""
    roles = ["manager", "submit", "execute"]
    client = {"pool": "home", "roles": ["submit"]}
    for mark in (
        pytest.mark.topology(
            "single", cm={"roles": roles}, client=client, submit=None, worker=None
        ),
        pytest.mark.unstarted("client"),
        pytest.mark.config(
            NEGOTIATOR_ADDRESS_FILE="$(LOG)/.negotiator_address", SEC_READ_AUTHENTICATION="REQUIRED"
        ),
    ):
        test = mark(test)
    return test


#: Each level admits the pool's own, and the user who is named after it.
ONE_USER_EACH = pytest.mark.config(
    **{f"ALLOW_{level}": f"condor@* root@* {level.lower()}@*" for level in COMMANDS}
)


def ask(lab, user, level):
    """The answer of each daemon to its command of this level."""
    lab.security.idtokens.issue(lab.manager, lab["client"], user=user)
    eventually(lambda: lab.manager.address_file("negotiator"))
    return {
        daemon: handshake(lab["client"], lab.manager, command, daemon=daemon)
        for daemon, command in COMMANDS[level].items()
    }


def assert_only_one_is_admitted(lab, subtests, level, admitted, refused, reason):
    yes, no = ask(lab, admitted, level), ask(lab, refused, level)
    for daemon in COMMANDS[level]:
        with subtests.test(daemon=daemon, level=level):
            assert yes[daemon] == has(admitted=True, identity=f"{admitted}@home.lab.test")
            assert no[daemon] == has(admitted=False)
            denial = f"DENIED to {refused}@.* access level {level}: reason: {reason}"
            lab.manager.wait_for_log(daemon, denial)


@pytest.mark.requirement("SEC-29")
@ONE_USER_EACH
@every_daemon_on_one_host
def test_each_daemon_refuses_at_each_level_whom_its_allow_list_omits(lab, subtests):
    for level in COMMANDS:
        reason = f"{level} authorization policy contains no matching ALLOW entry"
        assert_only_one_is_admitted(lab, subtests, level, level.lower(), f"no_{level}", reason)


@pytest.mark.requirement("SEC-30")
@pytest.mark.config(**{f"ALLOW_{level}": "*" for level in COMMANDS})
@pytest.mark.config(**{f"DENY_{level}": f"no_{level}@*" for level in COMMANDS})
@every_daemon_on_one_host
def test_each_daemon_refuses_at_each_level_whom_its_deny_list_names(lab, subtests):
    for level in COMMANDS:
        reason = f"{level} authorization policy denies"
        assert_only_one_is_admitted(lab, subtests, level, "guest", f"no_{level}", reason)


@pytest.mark.requirement("SEC-31")
@ONE_USER_EACH
@every_daemon_on_one_host
def test_level_gives_the_levels_that_it_implies_and_no_other(lab, subtests):
    for held, implied in IMPLIES.items():
        lab.security.idtokens.issue(lab.manager, lab["client"], user=held.lower())
        with subtests.test(level=held):
            given = {x for x in IMPLIES if handshake(lab["client"], lab.manager, x)["admitted"]}
            assert given == {held, *implied}


@pytest.mark.requirement("SEC-32")
@pytest.mark.config(ENABLE_RUNTIME_CONFIG=True, SETTABLE_ATTRS_CONFIG="COLOUR", COLOUR="red")
@ONE_USER_EACH
@every_daemon_on_one_host
def test_knob_is_set_from_afar_only_with_config_permission_and_only_if_settable(lab):
    def set_as(user, setting):
        lab.security.idtokens.issue(manager, client, user=user)
        return client.try_tool("condor_config_val", *startd, "-rset", setting).status == 0

    manager, client = lab.manager, lab["client"]
    startd = ("-address", manager.address_file("startd")[0])

    assert not set_as("write", "COLOUR = blue")
    manager.wait_for_log("startd", 'is trying to modify "COLOUR"|DENIED to write@.*DC_CONFIG')
    assert not set_as("config", "START = False")
    manager.wait_for_log("startd", 'is trying to modify "START"')
    assert set_as("config", "COLOUR = green")

    manager.reconfig()
    eventually(lambda: client.tool("condor_config_val", *startd, "COLOUR").strip(), "green")
    assert manager.direct_slots() == all_have(Start=True)


@pytest.mark.requirement("SEC-33")
@pytest.mark.config("submit", SCHEDD_DEBUG="D_FULLDEBUG")
@pytest.mark.unstarted("execute")
def test_user_with_write_permission_cannot_touch_the_job_of_another(lab):
    job, his = (lab.submit.start_job(user=user) for user in ("alice", "bob"))
    lab.submit.tool("condor_hold", his.id, user="bob")

    for tool, *more in (("condor_hold",), ("condor_rm",), ("condor_qedit", "JobPrio", 5)):
        assert lab.submit.try_tool(tool, job.id, *more, user="bob").status != 0
    lab.submit.wait_for_log("schedd", "Check reject.*bob")
    assert job.ad() == has(JobStatus=IDLE, JobPrio=0)

    lab.submit.tool("condor_qedit", job.id, "JobPrio", 5, user="alice")
    lab.submit.tool("condor_hold", job.id, user="alice")
    assert job.ad() == has(JobStatus=HELD, JobPrio=5)


@pytest.mark.requirement("SEC-34")
@pytest.mark.config("execute", **{"STARTD.DENY_CLIENT": "*/cm.*"})
@pytest.mark.unstarted("submit", "execute")
def test_daemon_sends_nothing_to_a_server_that_its_client_lists_refuse(lab, execute):
    execute.start()

    assert_kept_out(execute, execute, "startd", "DENIED authorization of server .* CLIENT")
    eventually(lambda: execute.ads("master"))

    execute.reconfig(**{"STARTD.DENY_CLIENT": "*/submit.*"})
    eventually(execute.slots)


@pytest.mark.requirement("SEC-35")
@pytest.mark.variant(security="host")
@pytest.mark.config("manager", ALLOW_DAEMON="cm.*, submit.*", ALLOW_WRITE="cm.*, submit.*")
@pytest.mark.unstarted("execute")
def test_host_based_pool_admits_a_host_by_its_name_alone(lab, execute):
    execute.start()

    denial = "DENIED to unauthenticated@unmapped .* level ADVERTISE_STARTD: .* no matching ALLOW"
    assert_kept_out(execute, lab.manager, "collector", denial)

    lab.manager.reconfig(ALLOW_DAEMON="cm.*, submit.*, worker.*")

    assert lab.submit.start_job().finish().host == execute.name
