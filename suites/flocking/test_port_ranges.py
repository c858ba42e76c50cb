"""Incident C: a flocked job's claim went through, and its next connection got errno 113."""

import pytest

from crosswind.testing import (
    EMPTY,
    IDLE,
    Disconnected,
    Executing,
    Held,
    Reconnected,
    ReconnectFailed,
    all_have,
    any_has,
    eventually,
    excludes,
    has,
    includes,
)

LOW, HIGH = PORTS = 9650, 9750

pytestmark = [
    pytest.mark.flocking,
    pytest.mark.incident(case="C"),
    pytest.mark.requirement("INC-C"),
    pytest.mark.topology("flocked"),
    pytest.mark.config(USE_SHARED_PORT=False, LOWPORT=LOW, HIGHPORT=HIGH),
]
from_each_architecture = pytest.mark.parametrize(
    "home",
    [
        "same",
        pytest.param(
            "other",
            marks=pytest.mark.topology(
                "flocked", submit={"platform": "other"}, home_cm={"platform": "other"}
            ),
        ),
    ],
)


@from_each_architecture
def test_flocked_job_uses_only_the_port_range(lab, execute, home):
    assert lab.submit.start_job().finish().machine == execute.platform.machine

    managers = [manager.name for manager in lab.all("manager")]
    strays = [
        each
        for each in lab.connections()
        if not (LOW <= each.port <= HIGH or (each.target in managers and each.port == 9618))
        or not LOW <= each.source_port <= HIGH
    ]
    assert strays == EMPTY
    assert lab.connections(execute, lab.submit, at="FILETRANS_UPLOAD")


@from_each_architecture
def test_job_survives_a_firewall_that_rejects_its_file_transfer(lab, faults, execute, home):
    with faults.block(execute, lab.submit, ports=PORTS, how="unreachable"):
        job = lab.submit.start_job()
        execute.wait_for_log("starter", f"errno = {execute.dialect.errno['unreachable']}")
        assert lab.connections(lab.submit, execute, at="ACTIVATE_CLAIM")

        eventually(lambda: [each.old for each in execute.transitions()], includes("Claimed/Busy"))
        assert job.runs() == EMPTY
        assert job.events() == excludes(Held, Executing)

    assert job.finish().starts == 1
    eventually(execute.slots, all_have(State="Unclaimed"))


def test_job_is_reconnected_once_the_execute_hosts_ports_open(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    with faults.block(lab.submit, execute, ports=PORTS, how="unreachable"):
        faults.kill(lab.submit, "schedd")
        lab.submit.wait_for_log("shadow", f"errno = {lab.submit.dialect.errno['unreachable']}")
        assert execute.slots() == any_has(Activity="Busy")

    assert job.finish().starts == 1
    assert job.events() == includes(Disconnected, Reconnected)
    eventually(execute.slots, all_have(State="Unclaimed"))


@pytest.mark.pool_time
def test_slot_and_job_are_freed_when_the_ports_stay_shut_past_the_lease(lab, faults, execute):
    job = lab.submit.start_job(job_lease_duration=20)
    job.wait_until_running()

    with faults.block(lab.submit, execute, ports=PORTS, how="unreachable"):
        faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")
        eventually(job.events, includes(ReconnectFailed) & excludes(Held))
        eventually(execute.slots, all_have(State="Unclaimed"))
        eventually(job.ad, has(JobStatus=IDLE))

    job.wait_until_running(starts=2)
    assert job.finish().starts == 2
