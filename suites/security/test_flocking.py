"""Flocking between pools that authenticate in different ways."""

import pytest

from crosswind.testing import (
    ABSENT,
    DEFAULT,
    EMPTY,
    LINUX,
    Submitted,
    all_have,
    always,
    eventually,
)

from .handshakes import REASONS_LOGGED

pytestmark = [
    pytest.mark.security,
    pytest.mark.variant(security="idtokens"),
    pytest.mark.applies(platforms=LINUX),
]


@pytest.mark.requirement("SEC-22")
@pytest.mark.topology("every-method.toml")
def test_one_schedd_flocks_to_pools_of_four_other_methods(lab):
    known_by = {"ssl": "SSL", "kerberos": "KERBEROS", "password": "IDTOKENS", "host": ABSENT}

    jobs = {pool: lab.submit.start_job(on=lab[pool], seconds=0) for pool in known_by}

    for pool, method in known_by.items():
        assert jobs[pool].finish(within=120).host == pool
        assert lab.submit.ads("schedd", at=lab[pool]) == all_have(AuthenticationMethod=method)
    assert lab.submit.ads("schedd") == all_have(AuthenticationMethod="IDTOKENS")


@pytest.mark.requirement("SEC-23")
@pytest.mark.topology("password-to-ssl.toml")
@pytest.mark.config("submit", SEC_CLIENT_AUTHENTICATION_METHODS=DEFAULT)
@REASONS_LOGGED
def test_nothing_flocks_between_pools_without_a_method_in_common(lab, execute):
    away = lab["away-cm"]
    job = lab.submit.start_job()

    lab.submit.wait_for_log("schedd", "Failed to authenticate with any method|No auth methods")
    always(job.events, [Submitted], seconds=3)
    assert away.status("-schedd") == away.status("-submitters") == EMPTY
    assert lab.submit.ads("schedd") == all_have(AuthenticationMethod="PASSWORD")

    lab.submit.reconfig(SEC_CLIENT_AUTHENTICATION_METHODS="FS, PASSWORD, SSL")

    assert job.finish().host == execute.name
    visitor = all_have(AuthenticationMethod="SSL", AuthenticatedIdentity="flock@away.lab.test")
    eventually(lambda: away.status("-schedd"), visitor)
