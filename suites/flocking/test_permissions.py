import pytest

from crosswind.testing import EMPTY, LINUX, Submitted, always, eventually, excludes, includes

pytestmark = [
    pytest.mark.flocking,
    pytest.mark.topology("flocked"),
    pytest.mark.config("submit", MIN_FLOCK_LEVEL=1),
]
closed_to_visitors = pytest.mark.config("away-cm", ALLOW_ADVERTISE_SCHEDD="$(ALLOW_DAEMON)")


def assert_shut_out(lab, job):
    away = lab["away-cm"]
    away.wait_for_log("collector", "DENIED.*UPDATE_SCHEDD_AD")
    always(job.events, [Submitted], seconds=3)
    assert away.status("-schedd") == away.status("-submitters") == EMPTY


@pytest.mark.requirement("FLOCK-11")
@closed_to_visitors
@pytest.mark.applies(securities=["idtokens", "ssl", "password", "kerberos"])
def test_nothing_flocks_until_the_schedd_may_advertise(lab, execute):
    job = lab.submit.start_job()
    assert_shut_out(lab, job)

    lab["away-cm"].reconfig(ALLOW_ADVERTISE_SCHEDD="flock@$(TRUST_DOMAIN)")

    assert job.finish().host == execute.name


@pytest.mark.requirement("FLOCK-12")
@pytest.mark.config("away-cm", FLOCK_FROM="submit.lab.test")
@closed_to_visitors
def test_flock_from_admits_nobody_until_an_allow_list_names_it(lab, execute):
    job = lab.submit.start_job()
    assert_shut_out(lab, job)

    lab["away-cm"].reconfig(ALLOW_ADVERTISE_SCHEDD="$(FLOCK_FROM)")

    assert job.finish().host == execute.name


@pytest.mark.requirement("FLOCK-12")
@pytest.mark.config("worker", FLOCK_FROM="submit.lab.test")
@pytest.mark.unstarted
@pytest.mark.applies(securities=["idtokens", "ssl", "password", "kerberos"])
def test_host_based_template_puts_flock_from_in_its_allow_lists(execute):
    def allow_lists():
        return execute.tool("condor_config_val", "-dump", "-expand", "ALLOW_")

    assert allow_lists() == includes("ALLOW_WRITE") & excludes("submit.lab.test")

    execute.configure(use="security:host_based")

    assert execute.knob("ALLOW_WRITE_COLLECTOR") == includes("submit.lab.test")
    assert execute.knob("ALLOW_WRITE_STARTD") == includes("submit.lab.test")


@pytest.mark.requirement("FLOCK-13")
@pytest.mark.config("submit", ALLOW_NEGOTIATOR="condor@$(TRUST_DOMAIN)/$(CONDOR_HOST)")
def test_match_password_admits_a_negotiator_that_no_list_names(lab, execute):
    assert lab.submit.start_job().finish().host == execute.name


@pytest.mark.requirement("FLOCK-13")
@pytest.mark.config("away-cm", SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION=False)
@pytest.mark.unstarted("away-cm", "worker")
@pytest.mark.applies(securities=["idtokens"])
def test_without_match_password_the_negotiator_must_be_listed(lab, execute):
    token = lab["home-cm"].tool("condor_token_create", "-identity", "guest@home.lab.test")
    away = lab["away-cm"].host
    away.write(f"{away.home}/tokens.d/home", token.encode(), 0o600)
    lab.start()
    job = lab.submit.start_job()

    lab.submit.wait_for_log("schedd", "DENIED to guest@home.lab.test.*NEGOTIATE")
    always(job.events, [Submitted], seconds=2)

    lab.submit.reconfig(ALLOW_NEGOTIATOR="$(ALLOW_NEGOTIATOR) guest@home.lab.test")

    assert job.finish().host == execute.name


@pytest.mark.requirement("FLOCK-15")
@pytest.mark.config("submit", FLOCK_BY_DEFAULT=False)
def test_jobs_stay_home_while_flocking_by_default_is_off(lab, execute):
    job = lab.submit.start_job()
    eventually(lambda: lab.submit.ads("schedd", at=lab["away-cm"]))
    always(job.events, [Submitted], seconds=4)

    lab.submit.reconfig(FLOCK_BY_DEFAULT=True)

    assert job.finish().host == execute.name


@pytest.mark.requirement("FLOCK-20")
@pytest.mark.applies(platforms=LINUX, runtimes=["namespace", "container"], securities=["idtokens"])
@pytest.mark.config("submit", FLOCK_TO="")
def test_job_names_a_pool_of_its_own_and_enters_with_its_owners_token(lab, execute):
    away, host = lab["away-cm"], lab.submit.host
    token = away.tool("condor_token_create", "-identity", f"{host.user}@{lab.submit.fqdn}")
    host.make_folders("/tmp/.condor", "/tmp/.condor/tokens.d", owner=host.user)
    host.write("/tmp/.condor/tokens.d/away", token.encode(), 0o600)
    host.check("chown", host.user, "/tmp/.condor/tokens.d/away")
    ordinary = lab.submit.start_job()

    roaming = lab.submit.start_job(**{"My.FlockTo": f'"{away.fqdn}"'})

    def submitters_in_the_named_pool():
        return away.status("-submitters")

    eventually(lambda: lab.connections(lab.submit, away))
    eventually(submitters_in_the_named_pool, within=8)
    assert roaming.finish().host == execute.name
    assert lab.connections(lab.submit, away, at="UPDATE_OWN_SUBMITTOR_AD")
    always(ordinary.events, [Submitted], seconds=2)
