"""What the startd does when a starter ends, or will not."""

import pytest

from crosswind.testing import (
    LINUX,
    EventKind,
    ReconnectFailed,
    between,
    count,
    eventually,
    excludes,
    has,
    includes,
)

pytestmark = [
    pytest.mark.claim,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("one-slot"),
]


def vacate_under_a_frozen_starter(lab, faults):
    job = lab.submit.start_job()
    job.wait_until_running()
    eventually(lambda: job.event_log(EventKind.ImageSize))
    faults.freeze(lab.execute, "starter")
    lab.execute.tool("condor_vacate", "-fast")
    return job


@pytest.mark.requirement("CLAIM-36")
@pytest.mark.config("execute", KILLING_TIMEOUT=4, STARTER_INITIAL_UPDATE_INTERVAL=1)
def test_startd_kills_a_starter_that_ignores_it(lab, faults, execute):
    job = vacate_under_a_frozen_starter(lab, faults)

    def moves():
        return [move for move in execute.transitions() if "Killing" in move.old + move.new]

    killing, freed = eventually(moves, count(2))
    assert freed.time - killing.time == between(2.5, 20)
    job.let_finish()
    assert lab.submit.start_job().finish().starts == 1
    assert job.runs()[0].last_beat < freed.time


@pytest.mark.requirement("DEF-2997")
@pytest.mark.incident(ticket=2997)
@pytest.mark.config("execute", KILLING_TIMEOUT=4, STARTER_INITIAL_UPDATE_INTERVAL=1)
@pytest.mark.pool_time
def test_job_runs_again_at_once_when_its_claim_is_gone_with_its_starter(lab, faults):
    job = vacate_under_a_frozen_starter(lab, faults)

    eventually(job.events, includes(ReconnectFailed))

    def sleeps():
        return lab.submit.log("shadow", "sleeping for remaining lease")

    eventually(lambda: job.runs()[1:] or sleeps())
    assert sleeps() == [], f"the shadow keeps a job that it knows is gone: {sleeps()}"
    assert job.finish().starts == 2


@pytest.mark.requirement("CLAIM-37")
def test_history_of_the_startd_has_each_run_and_outlasts_a_restart(lab, faults, execute):
    job = lab.submit.start_job(exit_code=3)
    job.wait_until_running()
    execute.tool("condor_vacate")
    job.wait_until_running(starts=2)
    job.finish()

    faults.restart(execute, "startd")

    def history():
        return lab.manager.query("condor_history", "-startd", "-name", execute.fqdn)

    eventually(
        history, [has(ClusterId=1, NumJobMatches=2, ExitCode=3), has(ClusterId=1, NumJobMatches=1)]
    )


@pytest.mark.requirement("CLAIM-38")
def test_startd_removes_a_sandbox_that_a_dead_starter_or_a_power_cut_has_left(lab, faults, execute):
    folder = execute.knob("EXECUTE")

    def sandboxes():
        return [name for name in execute.host.list_folder(folder) if name.startswith("dir_")]

    job = lab.submit.start_job()
    job.wait_until_running()
    (first,) = sandboxes()

    faults.kill(execute, "starter")

    job.wait_until_running(starts=2)
    assert sandboxes() == count(1) & excludes(first)

    faults.power_off(execute).heal()

    eventually(sandboxes, [])
