import pytest

from crosswind.testing import (
    LINUX,
    Executing,
    Submitted,
    Terminated,
    all_have,
    always,
    eventually,
    has,
)

from .handshakes import MANAGER_ONLY, REASONS_LOGGED, assert_kept_out, handshake

pytestmark = [
    pytest.mark.security,
    pytest.mark.variant(security="ssl"),
    pytest.mark.applies(platforms=LINUX),
    REASONS_LOGGED,
]

BY_SSL = all_have(AuthenticationMethod="SSL", AuthenticatedIdentity="condor@home.lab.test")
EXPIRED = "err 10:certificate has expired"
UNKNOWN_AUTHORITY = "err 20:unable to get local issuer certificate"


@pytest.mark.requirement("SEC-03")
@MANAGER_ONLY
def test_daemon_refuses_a_collector_whose_certificate_has_another_name(lab, execute):
    lab.security.ssl.certify(lab.manager, name="stranger.lab.test")

    execute.start()

    mismatch = r"stranger\.lab\.test, does not match host cm\.lab\.test"
    assert_kept_out(execute, execute, "startd", mismatch)
    assert handshake(execute, lab.manager, SSL_SKIP_HOST_CHECK=True) == has(admitted=True)

    lab.security.ssl.certify(lab.manager, name="*.lab.test")
    eventually(execute.slots, BY_SSL)


@pytest.mark.requirement("SEC-04")
@pytest.mark.parametrize(
    ("holder", "witness", "daemon"),
    [("execute", "manager", "collector"), ("manager", "execute", "startd")],
    ids=["client", "server"],
)
@MANAGER_ONLY
def test_expired_certificate_is_refused_until_it_is_replaced(lab, execute, holder, witness, daemon):
    lab.security.ssl.certify(lab[holder], seconds=-3600)

    execute.start()

    assert_kept_out(execute, lab[witness], daemon, EXPIRED)

    lab.security.ssl.certify(lab[holder])
    eventually(execute.slots, BY_SSL)


@pytest.mark.requirement("SEC-05")
def test_certificates_lapse_and_are_renewed_under_a_running_job(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    for node in lab.nodes:
        lab.security.ssl.certify(node, seconds=-3600)
    assert handshake(lab.submit, execute, daemon="startd") == has(admitted=False)
    always(job.events, [Submitted, Executing], seconds=3)

    for node in lab.nodes:
        lab.security.ssl.certify(node)
    assert handshake(lab.submit, execute, daemon="startd") == has(admitted=True, method="SSL")

    assert job.finish().starts == 1
    assert job.events() == [Submitted, Executing, Terminated]
    assert lab.submit.start_job().finish().starts == 1


@pytest.mark.requirement("SEC-06")
@MANAGER_ONLY
def test_certificate_of_an_unknown_authority_is_refused_until_that_is_trusted(lab, execute):
    lab.security.ssl.certify(execute, authority="Other CA")

    execute.start()

    assert_kept_out(execute, lab.manager, "collector", UNKNOWN_AUTHORITY)

    lab.security.ssl.trust(lab.manager, "Other CA")
    eventually(execute.slots, BY_SSL)


@pytest.mark.requirement("SEC-07")
@pytest.mark.topology("single", worker={"count": 2})
@pytest.mark.config("worker-1", BOOTSTRAP_SSL_SERVER_TRUST=True)
@MANAGER_ONLY
def test_daemon_that_trusts_on_first_use_refuses_a_second_unknown_certificate(lab):
    trusting, wary = lab.all("execute")
    lab.security.ssl.certify(lab.manager, authority="Other CA")

    wary.start()
    lab.start(trusting)

    assert trusting.slots() == BY_SSL
    assert_kept_out(wary, wary, "startd", UNKNOWN_AUTHORITY)

    trusting.stop()
    eventually(trusting.slots, [])
    lab.security.ssl.certify(lab.manager, authority="Third CA")
    trusting.start()

    assert_kept_out(
        trusting, trusting, "startd", "Recording the SSL certificate in the known_hosts"
    )


@pytest.mark.requirement("SEC-08")
@MANAGER_ONLY
def test_client_without_a_mapped_certificate_is_nobody(lab, execute):
    def bare(level):
        no_files = {"AUTH_SSL_CLIENT_CERTFILE": "", "AUTH_SSL_CLIENT_KEYFILE": ""}
        return handshake(execute, lab.manager, level, **no_files)

    assert handshake(execute, lab.manager) == has(admitted=True, identity="condor@home.lab.test")
    lab.security.ssl.certify(execute, name="stranger.lab.test")
    assert handshake(execute, lab.manager) == has(admitted=False)
    lab.manager.wait_for_log("collector", "PERMISSION DENIED to ssl@unmapped .* level DAEMON")
    assert bare("WRITE") == has(admitted=True, method="SSL", identity="unauthenticated@unmapped")

    lab.manager.reconfig(AUTH_SSL_REQUIRE_CLIENT_CERTIFICATE=True)

    eventually(lambda: bare("WRITE"), has(admitted=False))
    lab.manager.wait_for_log("collector", "Anonymous client is not allowed")
    assert handshake(execute, lab.manager, "WRITE") == has(admitted=True, identity="ssl@unmapped")
