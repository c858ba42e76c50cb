"""The identities that tools and daemons have in the sessions that ads give them."""

import pytest

from crosswind.testing import LINUX, Executing, all_have, eventually, includes

pytestmark = pytest.mark.network


@pytest.mark.requirement("DEF-3378")
@pytest.mark.incident(ticket=3378)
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
@pytest.mark.incident(ticket=3301)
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
@pytest.mark.incident(ticket=3572)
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
