import pytest

from crosswind.testing import (
    EMPTY,
    LINUX,
    all_have,
    always,
    count,
    eventually,
    excludes,
    has,
    includes,
)

from ..policy.accounts import account_of

#: An election takes up to three rounds of ten seconds.
ELECTION = 120

pytestmark = [
    pytest.mark.lifecycle,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("single", backup={"pool": "home", "roles": ["manager"]}),
    pytest.mark.config(
        "manager",
        DAEMON_LIST="MASTER COLLECTOR NEGOTIATOR HAD",
        MASTER_NEGOTIATOR_CONTROLLER="HAD",
        HAD_CONTROLLEE="NEGOTIATOR",
        HAD_LIST="cm.lab.test:9618, backup.lab.test:9618",
        HAD_USE_SHARED_PORT=True,
        HAD_USE_PRIMARY=True,
        HAD_CONNECTION_TIMEOUT=1,
    ),
]


def await_negotiators(lab, *hosts):
    def hosts_with_a_negotiator():
        return [node.name for node in lab.all("manager") if node.processes("negotiator")]

    eventually(hosts_with_a_negotiator, list(hosts), within=ELECTION)


@pytest.mark.requirement("LIFE-32")
@pytest.mark.pool_time
def test_backup_negotiates_once_the_primarys_negotiator_is_turned_off(lab):
    # A reconfig must leave the negotiator under the control of its condor_had.
    lab["cm"].reconfig()
    await_negotiators(lab, "cm")

    lab["cm"].tool("condor_off", "-daemon", "negotiator")

    await_negotiators(lab, "backup")
    assert lab["cm"].daemons() == includes("collector") & excludes("had")
    job = lab.submit.start_job()
    assert job.finish().starts == 1
    assert lab["backup"].log("negotiator", f"Matched {job.id} ")


@pytest.mark.requirement("LIFE-39")
@pytest.mark.unstarted("submit", "execute")
@pytest.mark.config("cm", MASTER_HAD_BACKOFF_CONSTANT=360, MASTER_HAD_BACKOFF_CEILING=3600)
def test_negotiator_stays_down_while_its_had_is_dead(lab, faults):
    primary = lab["cm"]
    await_negotiators(lab, "cm")
    primary.expect_exit(negotiator := primary.process("negotiator").pid)

    faults.kill(primary, "had")

    primary.wait_for_log("master", rf"The NEGOTIATOR \(pid {negotiator}\) exited")
    always(lambda: primary.processes("negotiator"), EMPTY, seconds=10, what="unelected negotiators")
    await_negotiators(lab, "backup")


@pytest.mark.requirement("LIFE-33")
def test_backup_negotiates_while_the_primary_is_cut_off_and_then_gives_way(lab, faults):
    await_negotiators(lab, "cm")

    with faults.block(lab["cm"], None, how="refuse", established=True):
        await_negotiators(lab, "cm", "backup")
        job = lab.submit.start_job()
        assert job.finish().starts == 1
        assert lab["backup"].log("negotiator", f"Matched {job.id} ")

    await_negotiators(lab, "cm")
    assert lab.submit.start_job().finish().starts == 1


@pytest.mark.requirement("LIFE-34")
@pytest.mark.unstarted("submit", "execute")
@pytest.mark.config(
    "manager",
    DAEMON_LIST="MASTER COLLECTOR NEGOTIATOR HAD REPLICATION",
    HAD_USE_REPLICATION=True,
    REPLICATION_LIST="$(HAD_LIST)",
    REPLICATION_USE_SHARED_PORT=True,
    REPLICATION_INTERVAL=5,
    MAX_TRANSFER_LIFETIME=20,
    # The newer form of the query finds no record when it names a negotiator.
    USERPRIO_USE_NEGOTIATOR_MODULAR_QUERY=False,
)
def test_backup_takes_over_with_the_priorities_that_the_primary_had(lab, faults):
    primary, backup = lab["cm"], lab["backup"]
    await_negotiators(lab, "cm")
    eventually(lambda: primary.status("-negotiator"), count(1) & all_have(Machine=primary.fqdn))
    primary.tool("condor_userprio", "-setfactor", "carol@lab.test", 64)

    def backups_copy():
        path = f"{backup.host.home}/spool/Accountantnew.log"
        return backup.host.exists(path) and b"carol@lab.test" in backup.host.read(path)

    eventually(backups_copy, within=ELECTION, what="the record in the backup's spool")
    faults.power_off(primary)

    await_negotiators(lab, "backup")
    carol = account_of(backup, "carol", "-pool", backup.fqdn, "-name", backup.fqdn)
    eventually(carol, has(PriorityFactor=64))
