"""The parallel universe: the dedicated scheduler holds several claims for one job."""

import pytest

from crosswind.testing import (
    COMPLETED,
    HELD,
    IDLE,
    LINUX,
    RUNNING,
    Aborted,
    Executing,
    Held,
    Job,
    Released,
    Submitted,
    Terminated,
    all_have,
    always,
    at_least,
    count,
    eventually,
    has,
    includes,
    matching,
)

SCHEDULER = "DedicatedScheduler@submit.lab.test"

pytestmark = [
    pytest.mark.jobs,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("one-slot", worker={"count": 2}),
    pytest.mark.config(
        "execute",
        DedicatedScheduler=f'"{SCHEDULER}"',
        STARTD_ATTRS="DedicatedScheduler ParallelSchedulingGroup",
        RANK="Scheduler =?= $(DedicatedScheduler)",
        # Until a starter's first update, 8 s in by default, its startd cannot say where it is.
        STARTER_INITIAL_UPDATE_INTERVAL=1,
    ),
    # The dedicated scheduler takes one step in each of the schedd's intervals.
    pytest.mark.config("submit", SCHEDD_INTERVAL=2),
]


def start_parallel(lab, machines=2, **commands):
    """The job's nodes, each with its own runs and output. The first is also the job itself."""
    job = lab.submit.start_job(universe="parallel", machine_count=machines, **commands)
    cluster = job.id.partition(".")[0]
    return [job, *(Job(job.submission, f"{cluster}.{node}") for node in range(1, machines))]


def wait_until_all_run(nodes, starts=1):
    nodes[0].wait_until_running(starts=starts)
    return [eventually(node.runs, count(starts))[-1] for node in nodes]


def slots(lab):
    return [slot for worker in lab.all("worker") for slot in worker.direct_slots()]


def starters(lab):
    return [starter for worker in lab.all("worker") for starter in worker.processes("starter")]


def claims(lab):
    return lab.connections(lab.submit, at="REQUEST_CLAIM")


@pytest.mark.requirement("JOB-10")
def test_job_runs_a_node_on_each_slot_and_ends_with_node_0(lab):
    job, other = nodes = start_parallel(lab, exit_code=3, input_bytes=50_000)

    runs = wait_until_all_run(nodes)
    assert sorted(run.host for run in runs) == ["worker-1", "worker-2"]
    assert slots(lab) == count(2, Activity="Busy", RemoteUser=matching("^(alice|Dedicated)"))
    hosts = ",".join(f"slot1@{lab[run.host].fqdn}" for run in runs)
    assert job.ad() == has(
        JobStatus=RUNNING, CurrentHosts=2, RemoteHosts=hosts, Scheduler=SCHEDULER
    )

    assert job.finish().exit_code == 3
    eventually(lambda: starters(lab), count(0))
    assert [run.finished for run in other.runs()] == [False]
    assert job.events() == [Submitted, Executing, Terminated]
    eventually(lab.submit.queue, count(0))
    assert job.ad() == has(JobStatus=COMPLETED, ExitCode=3, ExitBySignal=False)
    # Both nodes got the input, and only node 0 sent it back.
    traffic = r" 5\d{4} - Run Bytes Sent By Job 10\d{4} - Run Bytes Received By Job"
    assert job.event_log(Terminated)[0].text == matching(traffic)


@pytest.mark.requirement("JOB-11")
def test_no_node_starts_while_one_slot_cannot_be_claimed(lab, faults):
    near, far = lab.all("worker")

    with faults.reset(lab.submit, far, at="REQUEST_CLAIM") as fault:
        job, other = nodes = start_parallel(lab)
        eventually(near.direct_slots, all_have(State="Claimed", Activity="Idle"))
        fault.wait_for_hits(2)
        assert (job.runs(), other.runs()) == ([], [])
        assert job.ad() == has(JobStatus=IDLE)

    wait_until_all_run(nodes)
    assert job.finish().starts == 1
    assert lab.connections(lab.submit, near, at="REQUEST_CLAIM") == count(1)


@pytest.mark.requirement("JOB-12")
def test_job_that_waits_for_all_outlives_node_0(lab):
    job, other = nodes = start_parallel(lab, **{"+ParallelShutdownPolicy": '"WAIT_FOR_ALL"'})
    wait_until_all_run(nodes)

    job.let_finish()
    eventually(lambda: starters(lab), count(1))
    always(job.events, [Submitted, Executing], seconds=3)

    other.let_finish()
    assert job.finish().starts == 1
    assert f"finished={other.key}" in other.stdout()


@pytest.mark.requirement("JOB-13")
@pytest.mark.config(UNUSED_CLAIM_TIMEOUT=10)
def test_claims_serve_the_next_job_and_are_released_when_unused(lab):
    first, second = start_parallel(lab)[0], start_parallel(lab)[0]
    first.wait_until_running()
    assert second.ad() == has(JobStatus=IDLE)

    assert [first.finish().starts, second.finish().starts] == [1, 1]
    eventually(lambda: slots(lab), count(2, State="Unclaimed"))

    assert claims(lab) == count(2)
    releases = lab.connections(lab.submit, at="RELEASE_CLAIM")
    ended = second.event_log(Terminated)[0].time
    assert [each.opened - ended for each in releases] == [at_least(8)] * 2


@pytest.mark.requirement("JOB-14")
def test_suspension_hold_and_removal_reach_every_node(lab):
    job, _ = nodes = start_parallel(lab)
    wait_until_all_run(nodes)

    lab.submit.tool("condor_suspend", job.id)
    wait_until_all_run(nodes, starts=2)

    lab.submit.tool("condor_hold", job.id)
    eventually(lambda: starters(lab) + lab.submit.processes("shadow"), count(0))
    assert job.ad() == has(JobStatus=HELD)
    lab.submit.tool("condor_release", job.id)
    wait_until_all_run(nodes, starts=3)

    lab.submit.tool("condor_rm", job.id)
    eventually(lambda: starters(lab) + lab.submit.queue(), count(0))
    told = [event.kind for event in job.event_log(Executing, Held, Released, Aborted)]
    assert told == [Executing, Executing, Held, Released, Executing, Aborted]


@pytest.mark.requirement("JOB-15")
def test_job_starts_again_on_every_node_when_node_0_is_lost(lab, faults):
    job, _ = nodes = start_parallel(lab, job_lease_duration=20)
    first = wait_until_all_run(nodes)

    faults.kill(lab[first[0].host], "starter")

    second = wait_until_all_run(nodes, starts=2)
    assert job.finish().starts == 2
    last_beat = max(node.runs()[0].last_beat for node in nodes)
    assert last_beat < min(run.started for run in second)


@pytest.mark.requirement("JOB-16")
@pytest.mark.parametrize(
    "sessions",
    [
        "from-claims",
        pytest.param(
            "negotiated", marks=pytest.mark.config(SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION=False)
        ),
    ],
)
@pytest.mark.pool_time
def test_schedd_that_crashes_picks_every_node_up_again(lab, faults, sessions):
    job, other = nodes = start_parallel(lab, **{"+ParallelShutdownPolicy": '"WAIT_FOR_ALL"'})
    wait_until_all_run(nodes)

    faults.kill(lab.submit, "schedd")

    outcomes = "Reconnect SUCCESS|Attempt to reconnect failed.*rejected our session"
    answers = eventually(lambda: lab.submit.log("shadow", outcomes), count(at_least(2)))
    refusals = [line.text for line in answers if "SUCCESS" not in line.text]
    assert not refusals, f"a node turned its new shadow away: {refusals[0]}"
    other.let_finish()
    assert job.finish().starts == 1
    assert [run.finished for run in other.runs()] == [True]
    assert claims(lab) == count(2)


@pytest.mark.requirement("JOB-17")
@pytest.mark.config(
    STARTD_JOB_ATTRS="JobPrio",
    SCHEDD_PREEMPTION_REQUIREMENTS="My.JobPrio < Target.JobPrio",
    SCHEDD_PREEMPTION_RANK=0.0,
)
def test_job_of_higher_priority_preempts_and_one_of_equal_priority_waits(lab):
    low, _ = nodes = start_parallel(lab, priority=1)
    wait_until_all_run(nodes)
    equal, _ = start_parallel(lab, priority=1)
    eventually(equal.ad, has(Scheduler=SCHEDULER))
    always(low.events, [Submitted, Executing], seconds=4)

    high, _ = urgent = start_parallel(lab, priority=2)

    began = min(run.started for run in wait_until_all_run(urgent))
    preempted = lab.submit.log("schedd", "Preempted job on")
    assert len(preempted) == len(nodes), f"the urgent job was preempted in its turn: {preempted}"
    assert max(node.runs()[0].last_beat for node in nodes) < began
    assert [low.ad(), equal.ad()] == all_have(JobStatus=IDLE)
    assert [high.finish().starts, low.finish().starts] == [1, 2]


@pytest.mark.requirement("JOB-18")
@pytest.mark.topology("one-slot", worker={"count": 3})
@pytest.mark.unstarted("execute")
def test_job_keeps_to_one_scheduling_group_against_its_own_rank(lab):
    for worker, group in zip(lab.all("worker"), ["pair", "lone", "pair"], strict=True):
        worker.configure(ParallelSchedulingGroup=f'"{group}"')
    lab.start()
    lone = 'ParallelSchedulingGroup == "lone"'

    grouped = start_parallel(lab, rank=lone, **{"+WantParallelSchedulingGroups": True})

    assert {run.host for run in wait_until_all_run(grouped)} == {"worker-1", "worker-3"}
    grouped[0].finish()
    free = start_parallel(lab, machines=3, rank=lone)
    assert [run.host for run in wait_until_all_run(free)] == includes("worker-2")


@pytest.mark.requirement("JOB-19")
@pytest.mark.topology("single")
def test_nodes_share_a_partitionable_slot(lab, execute):
    job, _ = nodes = start_parallel(lab)

    def forgotten():
        return lab.submit.log("schedd", "claim id not found for new dynamic slot")

    eventually(lambda: Executing in job.events() or forgotten())
    assert not forgotten(), f"the schedd forgot a slot that it had claimed: {forgotten()[0]}"
    wait_until_all_run(nodes)
    assert execute.direct_slots() == count(2, SlotType="Dynamic", Activity="Busy")
    assert job.finish().starts == 1
