from concurrent.futures import ThreadPoolExecutor

import pytest

from crosswind.faults.faults import Faults
from crosswind.model.errors import ToolFailed, Unhealthy
from crosswind.testing import EMPTY, eventually


def test_planned_faults_of_daemons_leave_the_lab_healthy(pool):
    faults, worker = Faults(pool), pool.execute
    with faults.freeze(worker, "startd"), pytest.raises(ToolFailed, match="did not finish"):
        worker.direct_slots(deadline=1)
    assert worker.direct_slots()

    pids = [worker.process("startd").pid]
    for end in (faults.kill, faults.restart):
        end(worker, "startd")
        pids.append(worker.process("startd").pid)

    assert len(set(pids)) == 3
    faults.prove()
    pool.check_health()


@pytest.mark.parametrize("signal", ["KILL", "SEGV", "TERM"])
def test_unplanned_exit_makes_the_lab_unhealthy(pool, signal):
    pool.submit.host.signal(pool.submit.process("schedd").pid, signal)
    pool.submit.wait_for_log("master", "restarting")

    with pytest.raises(Unhealthy, match=r"submit: the schedd (died|exited)"):
        pool.check_health()


def test_power_loss_ends_everything_silently_and_healing_boots_again(pool):
    (updates,) = pool.connections(pool.execute, pool.manager, at="UPDATE_STARTD_AD")

    with Faults(pool).power_off(pool.execute):
        assert pool.execute.daemons() == EMPTY
        assert next(c for c in pool.connections() if c.number == updates.number).is_open

    eventually(pool.execute.direct_slots)
    pool.check_health()


def test_interface_goes_down_and_is_renumbered(link):
    with link.faults.link_down(link.b):
        assert link.end(patience=1) != "done"
    old = link.b.address

    with link.faults.renumber(link.b) as fault:
        assert link.a.resolve(link.b.fqdn) == fault.address != old
        assert link.end(link.a, fault.address) == "done"
        assert link.end(link.a, old, patience=1) != "done"

    assert link.end(link.a, old) == "done"


def test_full_disk_refuses_writes_until_healed(link):
    path = f"{link.b.host.home}/spool/file"

    with link.faults.full_disk(link.b), pytest.raises(OSError, match="No space"):
        link.b.host.write(path, b"data")

    link.b.host.write(path, b"data")


def test_master_that_a_full_disk_ended_is_replaced_on_healing(pool):
    worker = pool.execute
    with Faults(pool).full_disk(worker):
        # Each reconfiguration is logged, until the log's last block is full too.
        eventually(
            lambda: (worker.try_tool("condor_reconfig"), worker.processes("master"))[1], EMPTY
        )

    eventually(lambda: worker.processes("startd"))
    assert worker.processes("master")


@pytest.mark.parametrize("kind", ["link_down", "renumber"])
def test_address_answers_at_once_though_the_router_had_just_searched_for_it(link, kind):
    old = link.b.address

    with getattr(link.faults, kind)(link.b):
        # The router asks three times, a second apart, and gives up after the third second.
        assert link.end(link.a, old, patience=2.1) != "done"

    assert link.end(link.a, old) == "done"


def test_power_loss_ends_the_commands_that_are_under_way(link):
    host = link.b.host
    for _ in range(5):
        with ThreadPoolExecutor(16) as background:
            sleeps = [background.submit(host.run, ["sleep", "9"], deadline=10) for _ in range(16)]
            eventually(lambda: sum(each.name == "sleep" for each in host.processes()), 16)

            link.faults.power_off(link.b).heal()

            assert all(each.result().status != 0 for each in sleeps)
