"""Each method carries a pool, and two peers settle on one."""

import pytest

from crosswind.testing import ABSENT, LINUX, all_have, eventually, has, matching

from .handshakes import MANAGER_ONLY, handshake

pytestmark = [pytest.mark.security, pytest.mark.applies(platforms=LINUX)]


def under(security, *values):
    return pytest.param(*values, id=security, marks=pytest.mark.variant(security=security))


@pytest.mark.requirement("SEC-01")
@pytest.mark.parametrize(
    ("method", "identity"),
    [
        under("ssl", "SSL", "condor@home.lab.test"),
        under("kerberos", "KERBEROS", "condor@home.lab.test"),
        under("password", "PASSWORD", matching("^(condor@password$|condor_pool@)")),
        under("host", ABSENT, "unauthenticated@unmapped"),
    ],
)
def test_pool_runs_a_job_and_its_ads_say_how_each_sender_was_known(lab, execute, method, identity):
    known = all_have(AuthenticationMethod=method, AuthenticatedIdentity=identity)

    assert lab.submit.start_job().finish().starts == 1

    assert execute.slots() == known
    eventually(lambda: execute.ads("master"), known)
    eventually(lambda: lab.submit.ads("schedd"), known)


@pytest.mark.requirement("SEC-02")
@pytest.mark.variant(security="ssl")
@pytest.mark.config("manager", SEC_DEFAULT_AUTHENTICATION_METHODS="FS, PASSWORD, SSL, CLAIMTOBE")
@MANAGER_ONLY
def test_peers_use_the_first_of_the_servers_methods_that_works(lab, execute):
    def offering(methods):
        return handshake(execute, lab.manager, "WRITE", SEC_CLIENT_AUTHENTICATION_METHODS=methods)

    assert offering("CLAIMTOBE, SSL") == has(admitted=True, method="SSL")
    assert offering("FS, PASSWORD, CLAIMTOBE") == has(admitted=True, method="CLAIMTOBE")
    assert offering("ANONYMOUS") == has(admitted=False)

    assert offering("FS, PASSWORD") == has(admitted=False)
    lab.manager.wait_for_log("collector", "required authentication .* using PASSWORD.* using FS")
