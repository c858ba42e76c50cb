"""What two peers agree to protect, and for how long the agreement serves them."""

import itertools

import pytest

from crosswind.testing import LINUX, Executing, all_have, at_least, count, eventually, has, matching

from .handshakes import MANAGER_ONLY, handshake

pytestmark = [
    pytest.mark.security,
    pytest.mark.variant(security="idtokens"),
    pytest.mark.applies(platforms=LINUX),
]

#: The collector has another policy at each of these levels.
POLICIES = {
    "NEVER": "READ",
    "OPTIONAL": "WRITE",
    "PREFERRED": "ADVERTISE_SCHEDD",
    "REQUIRED": "ADVERTISE_STARTD",
}
#: By the client's policy, and then by the server's in the order above. None is a failure.
USED = {
    "NEVER": (False, False, False, None),
    "OPTIONAL": (False, False, True, True),
    "PREFERRED": (False, True, True, True),
    "REQUIRED": (None, True, True, True),
}
#: AES always encrypts, so the policy decides only under an older cipher.
OLD_CIPHER = {"SEC_DEFAULT_CRYPTO_METHODS": "3DES"}


@pytest.mark.requirement("SEC-24")
@pytest.mark.config(**OLD_CIPHER, SEC_READ_AUTHENTICATION="REQUIRED")
@pytest.mark.config("manager", **{f"COLLECTOR.SEC_{v}_ENCRYPTION": k for k, v in POLICIES.items()})
@pytest.mark.config("manager", SEC_CLIENT_ENCRYPTION="OPTIONAL")
@MANAGER_ONLY
def test_two_policies_decide_whether_a_session_is_encrypted(lab, execute, subtests):
    for client, outcomes in USED.items():
        for (server, level), used in zip(POLICIES.items(), outcomes, strict=True):
            with subtests.test(client=client, server=server):
                made = handshake(execute, lab.manager, level, SEC_CLIENT_ENCRYPTION=client)
                cipher = {True: "3DES", False: "none", None: None}[used]
                assert (made["admitted"], made.get("encryption")) == (used is not None, cipher)

    assert lab.manager.log("collector", "Unable to reconcile") == count(2)


@pytest.mark.requirement("SEC-25")
@pytest.mark.config(**OLD_CIPHER, SEC_DEFAULT_ENCRYPTION="NEVER", SEC_READ_ENCRYPTION="NEVER")
def test_pool_runs_a_job_with_integrity_and_no_encryption(lab, execute):
    def with_the_startd(**knobs):
        return handshake(lab.submit, execute, daemon="startd", **knobs)

    assert with_the_startd() == has(admitted=True, encryption="none", integrity="MD5")
    assert lab.submit.start_job(input_bytes=1_000_000).finish().starts == 1

    assert with_the_startd(SEC_CLIENT_INTEGRITY="NEVER") == has(admitted=False)
    execute.wait_for_log("startd", "Unable to reconcile")


@pytest.mark.requirement("SEC-26")
@pytest.mark.config("execute", SEC_DEFAULT_CRYPTO_METHODS="3DES, AES")
def test_peers_use_the_servers_first_cipher_that_both_have(lab, execute):
    def offering(ciphers):
        return handshake(lab.submit, execute, daemon="startd", SEC_CLIENT_CRYPTO_METHODS=ciphers)

    assert offering("AES, BLOWFISH, 3DES") == has(encryption="3DES", integrity="MD5")
    assert offering("BLOWFISH, AES") == has(encryption="AES", integrity="AES")
    assert offering("BLOWFISH") == has(admitted=False, said=matching("no crypto method"))


@pytest.mark.requirement("SEC-36")
@pytest.mark.parametrize(
    "cipher",
    [
        "3DES",
        pytest.param("BLOWFISH", marks=pytest.mark.incident(finding="blowfish-stops-starter")),
    ],
)
@pytest.mark.unstarted
def test_pool_runs_a_job_under_an_older_cipher(lab, execute, cipher):
    def starts_or_errors():
        return job.event_log(Executing) or execute.log("starter", "Failed to get job info")

    for node in lab.nodes:
        node.configure(SEC_DEFAULT_CRYPTO_METHODS=cipher)
    lab.start()
    assert handshake(lab.submit, execute, daemon="startd") == has(encryption=cipher)

    job = lab.submit.start_job(input_bytes=1_000_000)

    eventually(starts_or_errors)
    assert [line.text for line in execute.log("starter", "Failed to get job info")][:1] == []
    assert job.finish().starts == 1


@pytest.mark.requirement("SEC-27")
@pytest.mark.config("execute", UPDATE_COLLECTOR_WITH_TCP=False, SEC_DEFAULT_SESSION_DURATION=8)
@pytest.mark.config("manager", USE_SHARED_PORT=False, COLLECTOR_DEBUG="D_SECURITY")
@pytest.mark.unstarted("submit")
@pytest.mark.applies(timers=["short"])
def test_session_serves_many_updates_and_is_made_again_when_its_time_is_up(lab, execute):
    def sessions():
        return lab.manager.log("collector", r"added incoming session .* return address .*startd")

    made = eventually(sessions, count(at_least(3)))

    for earlier, later in itertools.pairwise(made):
        assert later.time - earlier.time == at_least(6)
    assert execute.slots() == all_have(UpdatesTotal=at_least(len(made) + 1))


@pytest.mark.requirement("SEC-28")
@pytest.mark.config("manager", ALLOW_ADVERTISE_STARTD="$(ALLOW_DAEMON) heir@*")
@pytest.mark.unstarted("submit")
def test_daemon_authenticates_again_to_a_collector_that_has_lost_its_session(lab, faults, execute):
    lab.security.idtokens.issue(lab.manager, execute, user="heir")
    assert execute.slots() == all_have(AuthenticatedIdentity="condor@home.lab.test")

    faults.kill(lab.manager, "collector")

    lab.manager.wait_for_log("collector", "attempt to open invalid session .*startd")
    eventually(execute.slots, all_have(AuthenticatedIdentity="heir@home.lab.test"))
