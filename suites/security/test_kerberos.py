import pytest

from crosswind.testing import (
    DEFAULT,
    LINUX,
    Executing,
    Submitted,
    Terminated,
    all_have,
    at_least,
    eventually,
    has,
    matching,
)

from .handshakes import MANAGER_ONLY, REASONS_LOGGED, assert_kept_out, handshake

pytestmark = [
    pytest.mark.security,
    pytest.mark.variant(security="kerberos"),
    pytest.mark.applies(platforms=LINUX),
]

BY_KERBEROS = all_have(AuthenticationMethod="KERBEROS")


@pytest.mark.requirement("SEC-09")
@pytest.mark.topology("single", worker={"count": 2})
@pytest.mark.unstarted("worker-2")
def test_without_its_kdc_a_pool_keeps_its_job_and_admits_no_new_host(lab, faults):
    newcomer = lab["worker-2"]
    job = lab.submit.start_job()
    job.wait_until_running()

    with faults.kdc_down():
        newcomer.start()
        assert_kept_out(newcomer, newcomer, "startd", "Cannot contact any KDC")
        assert job.finish().starts == 1
        assert job.events() == [Submitted, Executing, Terminated]

    eventually(newcomer.slots, BY_KERBEROS)


@pytest.mark.requirement("SEC-10")
@REASONS_LOGGED
@MANAGER_ONLY
def test_daemon_waits_for_a_slow_kdc(lab, faults, execute):
    faults.kdc_slow(seconds=2)

    lab.start(execute)

    asked = execute.wait_for_log("startd", "Trying to get tgt credential")
    answered = execute.wait_for_log("startd", "init_daemon: gic_kt creds_->client")
    assert answered.time - asked.time == at_least(1.5)
    assert execute.slots() == BY_KERBEROS
    assert execute.log("startd", "AUTH_ERROR") == []


@pytest.mark.requirement("SEC-11")
@pytest.mark.parametrize(
    ("holder", "witness", "daemon", "reason"),
    [
        ("execute", "execute", "startd", "AUTH_ERROR: Preauthentication failed"),
        ("manager", "manager", "collector", "authentication error:Key version is not available"),
    ],
    ids=["client", "server"],
)
@MANAGER_ONLY
def test_keytab_with_an_old_key_is_refused_until_it_is_replaced(
    lab, execute, holder, witness, daemon, reason
):
    lab.security.kerberos.rekey(lab[holder], deliver=False)

    execute.start()

    assert_kept_out(execute, lab[witness], daemon, reason)

    lab.security.kerberos.rekey(lab[holder])
    eventually(execute.slots, BY_KERBEROS)


@pytest.mark.requirement("SEC-12")
@pytest.mark.config("manager", CERTIFICATE_MAPFILE=DEFAULT)
@REASONS_LOGGED
@MANAGER_ONLY
def test_host_principal_is_condor_in_the_domain_that_its_realm_maps_to(lab, execute):
    def restart_with_map(line):
        manager.stop()
        manager.host.write(path := f"{manager.host.scratch}/realms", f"{line}\n".encode())
        manager.configure(KERBEROS_MAP_FILE=path)
        manager.start()
        eventually(lambda: manager.address_file("collector"))

    manager = lab.manager
    assert handshake(execute, manager) == has(
        admitted=True, identity=matching("(?i)^condor@LAB.TEST$")
    )

    restart_with_map("OTHER.TEST = other.test")
    assert handshake(execute, manager) == has(admitted=False)
    manager.wait_for_log("collector", "Unable to map Kerberos name")

    restart_with_map("LAB.TEST = mapped.test")
    assert handshake(execute, manager) == has(admitted=True, identity="condor@mapped.test")
