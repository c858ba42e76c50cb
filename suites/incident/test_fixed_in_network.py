"""Networking and authorisation that a past release broke. docs/defects.md has the list."""

import pytest

from crosswind.testing import LINUX, Executing, all_have, eventually, includes

from ..network.test_authorisation import decision

pytestmark = pytest.mark.incident


@pytest.mark.requirement("DEF-3420")
@pytest.mark.parametrize("size", [3, 6])
def test_command_that_arrives_a_few_bytes_at_a_time_is_served(lab, faults, execute, size):
    ping = ("condor_ping", "-address", execute.address_file("startd")[0], "READ")
    lab.submit.tool(*ping)
    faults.slice(lab.submit, execute, size=size, pause=0.01)

    done = lab.submit.try_tool(*ping)

    assert done.status == 0, f"a command in pieces failed: {done}"


@pytest.mark.requirement("DEF-3809")
@pytest.mark.unstarted("submit", "execute")
@pytest.mark.config("manager", ALLOW_CONFIG="*/*.lab.test")
@pytest.mark.parametrize("name", ["worker.lab.test.elsewhere.test", "worker.lab.tester.test"])
def test_wildcard_domain_matches_only_at_the_end_of_a_name(lab, faults, execute, name):
    faults.dns_alias(execute, name=name, seen_by=lab.manager)

    assert decision(lab.submit, lab.manager) == "allowed"
    assert decision(execute, lab.manager) == "denied", f"*.lab.test admitted {name}"


@pytest.mark.requirement("DEF-3378")
@pytest.mark.config("manager", **{"NEGOTIATOR.ALLOW_CLIENT": "condor*/*"})
def test_negotiator_that_trusts_only_daemons_uses_the_schedds_session(lab):
    def starts_or_refusals():
        return job.event_log(Executing) or lab.manager.log("negotiator", "DENIED")

    job = lab.submit.start_job()

    eventually(starts_or_refusals)

    assert lab.manager.log("negotiator", "DENIED")[:1] == [], "the negotiator refused a daemon"
    assert job.finish().starts == 1


# FS proves nothing between hosts, so only the capability in the startd's ad can admit the manager.
@pytest.mark.requirement("DEF-3301")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config("execute", SEC_ADMINISTRATOR_AUTHENTICATION_METHODS="FS")
@pytest.mark.config(
    "manager",
    **{
        f"SEC_{level}_{feature}": "OPTIONAL"
        for level in ("READ", "CLIENT")
        for feature in ("AUTHENTICATION", "ENCRYPTION", "INTEGRITY")
    },
)
def test_administrator_can_drain_where_queries_need_no_authentication(lab, execute):
    done = lab.manager.try_tool("condor_drain", execute.fqdn)

    assert done.status == 0, f"the administrator was refused: {done}"
    eventually(execute.slots, all_have(State="Drained"))


@pytest.mark.requirement("DEF-3572")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config(
    "execute",
    SEC_READ_AUTHENTICATION="REQUIRED",
    SEC_READ_AUTHENTICATION_METHODS="FS",
    COLOUR="red",
)
def test_administrator_can_read_a_knob_where_reading_needs_authentication(lab, execute):
    done = lab.manager.try_tool("condor_config_val", "-name", execute.fqdn, "-startd", "COLOUR")

    assert done.stdout.split() == includes("red"), f"the administrator was refused: {done}"
