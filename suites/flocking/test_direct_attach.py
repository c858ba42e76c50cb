import itertools

import pytest

from crosswind.testing import EMPTY, Submitted, always, at_least, between, count, eventually

pytestmark = [
    pytest.mark.flocking,
    pytest.mark.requirement("FLOCK-16"),
    pytest.mark.config("manager", DAEMON_LIST="MASTER COLLECTOR"),
    pytest.mark.config(
        "execute",
        STARTD_DIRECT_ATTACH_SCHEDD_NAME="submit.lab.test",
        STARTD_DIRECT_ATTACH_INTERVAL=3,
        UPDATE_INTERVAL=1,
    ),
]
# Before that, a slot ran only the jobs of the user as whom its startd had authenticated.
as_a_daemon = pytest.mark.applies(versions=">=24.9")


@as_a_daemon
@pytest.mark.config("execute", STARTD_DIRECT_ATTACH_INTERVAL=6)
def test_startd_offers_its_slots_to_a_schedd_once_an_interval(lab, execute):
    def offers():
        return lab.connections(execute, lab.submit, at="DIRECT_ATTACH")

    assert lab.submit.start_job().finish().host == execute.name

    assert lab.connections(at="NEGOTIATE") == EMPTY
    times = [each.opened for each in eventually(offers, count(at_least(3)))]
    assert min(later - earlier for earlier, later in itertools.pairwise(times)) == between(4, 10)


@pytest.mark.topology("flocked")
@pytest.mark.config("submit", FLOCK_TO="")
@pytest.mark.config("execute", STARTD_DIRECT_ATTACH_SCHEDD_POOL="home-cm.lab.test")
@pytest.mark.unstarted("execute")
@pytest.mark.applies(securities=["idtokens"])
def test_startd_with_a_users_token_attaches_to_a_schedd_of_another_pool(lab, execute):
    user = f"{lab.submit.host.user}@{lab.submit.fqdn}"
    token = lab["home-cm"].tool("condor_token_create", "-identity", user)
    execute.host.write(f"{execute.host.home}/tokens.d/home", token.encode(), 0o600)
    lab.start()

    assert lab.submit.start_job().finish().host == execute.name
    assert lab.connections(at="NEGOTIATE") == EMPTY


@as_a_daemon
@pytest.mark.parametrize(
    "knob",
    ["STARTD_DIRECT_ATTACH_SCHEDD_SUBMITTER", "STARTD_DIRECT_ATTACH_SUBMITTER_NAME"],
    ids=["as_in_the_manual", "as_in_the_source"],
)
@pytest.mark.unstarted("execute")
def test_slots_offered_to_one_submitter_run_no_job_of_another(lab, execute, knob):
    job = lab.submit.start_job()
    execute.configure(**{knob: "bob"})
    lab.start()

    eventually(lambda: lab.connections(execute, lab.submit, at="DIRECT_ATTACH"), count(at_least(2)))
    always(job.events, [Submitted], seconds=2)

    execute.reconfig(**{knob: lab.submit.host.user})

    assert job.finish().host == execute.name
