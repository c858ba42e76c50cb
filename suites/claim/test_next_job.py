"""What becomes of a claim, and of the next job, when one job cannot go on."""

import pytest

from crosswind.testing import (
    LINUX,
    Evicted,
    Executing,
    Held,
    Submitted,
    at_least,
    between,
    count,
    eventually,
    has,
    includes,
    matching,
)

pytestmark = pytest.mark.claim

one_slot = pytest.mark.topology("one-slot")


@pytest.mark.requirement("DEF-2730")
@pytest.mark.incident(ticket=2730)
@one_slot
def test_job_that_cannot_be_expanded_on_a_reused_claim_is_held(lab):
    first = lab.submit.start_job()
    first.wait_until_running()
    faulty = lab.submit.start_job(environment="VALUE=$$(NoSuchAttribute)")
    last = lab.submit.start_job()

    first.finish()

    assert eventually(faulty.events, count(at_least(2))) == [Submitted, Held]
    assert last.finish().starts == 1
    assert faulty.ad() == has(HoldReason=matching("NoSuchAttribute"))


@pytest.mark.requirement("DEF-3609")
@pytest.mark.incident(ticket=3609)
@one_slot
@pytest.mark.config("execute", PREEMPT="Unwanted =?= true", WANT_HOLD="Unwanted =?= true")
def test_claim_that_ended_with_a_hold_is_not_used_for_the_next_job(lab, execute):
    first = lab.submit.start_job(**{"MY.Unwanted": "time() - JobStart > 4"})
    # Early, since a schedd takes some seconds to list a new job as runnable.
    second = lab.submit.start_job()
    first.wait_until_running()

    eventually(first.events, includes(Held))
    second.wait_until_running()

    activations = len(lab.connections(lab.submit, execute, "ACTIVATE_CLAIM"))
    assert activations == 2, f"two jobs took {activations} activations"
    assert second.events() == [Submitted, Executing]


@pytest.mark.requirement("DEF-3059")
@pytest.mark.incident(ticket=3059)
@pytest.mark.applies(versions=">=23.8", timers=["short"])
# Newer schedds raise every cool-down to SYSTEM_COOLDOWN_DURATION, which is 20 s by default.
@pytest.mark.config("submit", SYSTEM_ON_VACATE_COOL_DOWN=8, SYSTEM_COOLDOWN_DURATION=1)
@pytest.mark.pool_time
def test_vacated_job_runs_again_when_its_cool_down_ends(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    execute.tool("condor_vacate")

    (evicted,) = eventually(lambda: job.event_log(Evicted))
    eventually(job.runs, count(2), within=35, what="runs after a cool-down of 8 s")
    end = job.ad()["JobCoolDownExpiration"]
    assert end - evicted.time == between(6.5, 14)
    assert job.runs()[1].started == at_least(end)


@pytest.mark.requirement("DEF-3704")
@pytest.mark.incident(ticket=3704)
@pytest.mark.applies(platforms=LINUX, timers=["short"])
@one_slot
@pytest.mark.config("submit", JOB_START_COUNT=1, JOB_START_DELAY=12, SCHEDD_DEBUG="D_FULLDEBUG")
@pytest.mark.config(
    "execute",
    STARTD_ATTRS="DedicatedScheduler",
    DedicatedScheduler='"DedicatedScheduler@submit.lab.test"',
)
def test_parallel_job_that_loses_its_claim_before_it_starts_gets_another(lab, execute):
    # Of all the jobs that a schedd starts, only the first is spared the delay.
    lab.submit.start_job(seconds=0).finish()
    job = lab.submit.start_job(universe="parallel", machine_count=1, seconds=0)
    lab.submit.wait_for_log("schedd", "start next job after 12 sec")

    execute.tool("condor_vacate")

    lab.submit.wait_for_log("schedd", "was deleted - not forking a shadow")
    eventually(lambda: job.runs() or lab.submit.problems(), what="runs or crashes")
    assert lab.submit.log("schedd", 'ERROR "') == [], "the schedd aborted"
    job.wait_until_ended()
    assert job.runs() == count(1)
