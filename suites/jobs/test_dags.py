"""Jobs that run beside the schedd: DAGMan, and others of the scheduler and local universes."""

import pytest

from crosswind.testing import (
    COMPLETED,
    HELD,
    LINUX,
    REMOVED,
    RUNNING,
    Aborted,
    Evicted,
    Executing,
    Held,
    Program,
    Released,
    Submitted,
    Terminated,
    any_has,
    count,
    eventually,
    has,
    matching,
)

pytestmark = [
    pytest.mark.jobs,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.config(
        DAGMAN_USER_LOG_SCAN_INTERVAL=1,
        # DAGMan is a job, and would not otherwise hear where a sanitizer is to report.
        DAGMAN_MANAGER_JOB_APPEND_GETENV="ASAN_OPTIONS,UBSAN_OPTIONS",
        STARTER_INITIAL_UPDATE_INTERVAL=1,
        SCHEDULER_UNIVERSE_COOL_DOWN_DURATION=1,
    ),
]

# When DAGMan exits, the schedd removes its nodes, even one that has completed but is still queued.
CHAIN = b"""
JOB first node.sub
JOB middle node.sub
JOB last node.sub
SCRIPT POST last /bin/sleep 2
PARENT first CHILD middle
PARENT middle CHILD last
"""
NODE = """
executable = {program}
arguments = $(JOB) -1 0 0
transfer_input_files = input
should_transfer_files = YES
requirements = Arch =!= undefined
queue
"""


def start_chain(lab, execute):
    """Submits the DAG as cluster 1, and returns when its middle node runs."""
    host = lab.submit.host
    folder = f"{host.scratch}/dag"
    node = NODE.format(program=lab.submit.install(Program("job"))).encode()
    host.make_folders(folder, owner=host.user)
    for name, content in {"chain.dag": CHAIN, "node.sub": node, "input": b"data"}.items():
        host.write(f"{folder}/{name}", content)
    let_finish(execute, "first", "last")
    lab.submit.tool("condor_submit_dag", "chain.dag", user=host.user, cwd=folder)
    eventually(lab.submit.queue, any_has(DAGNodeName="middle", JobStatus=RUNNING))
    eventually(lambda: started(execute), ["first", "middle"])


def let_finish(execute, *nodes):
    for node in nodes:
        execute.host.write(f"{execute.host.scratch}/jobs/{node}.finish", b"")


def started(execute):
    """Each start of a node's program, in order, by the heartbeats on the execute host."""
    beats = [
        name.split(".run.") for name in execute.host.list_folder(f"{execute.host.scratch}/jobs")
    ]
    return [beat[0] for beat in sorted(beats, key=lambda beat: beat[-1]) if len(beat) == 2]


def history(lab):
    return sorted(lab.submit.query("condor_history"), key=lambda ad: ad["ClusterId"])


@pytest.mark.requirement("JOB-20")
@pytest.mark.parametrize("ending", ["kill", "restart"])
def test_dag_goes_on_from_its_running_node_when_its_schedd_is_back(lab, faults, execute, ending):
    start_chain(lab, execute)

    getattr(faults, ending)(lab.submit, "schedd")
    eventually(lab.submit.queue, any_has(ClusterId=1, NumJobStarts=2))
    let_finish(execute, "middle")

    dagman, *nodes = eventually(lambda: history(lab), any_has(ClusterId=1), within=120)
    assert dagman == has(JobStatus=COMPLETED, ExitCode=0, DAG_NodesDone=3, DAG_NodesFailed=0)
    assert nodes == count(3) & count(3, JobStatus=COMPLETED, DAGManJobId=1)
    assert started(execute) == ["first", "middle", "last"]


@pytest.mark.requirement("JOB-21")
@pytest.mark.config(DAGMAN_REMOVE_NODE_JOBS=False)
def test_schedd_removes_the_running_node_with_its_dag(lab, execute):
    start_chain(lab, execute)

    lab.submit.tool("condor_rm", "1.0", user="alice")

    eventually(lambda: lab.submit.queue() + execute.processes("starter"), count(0))
    assert [ad["JobStatus"] for ad in history(lab)] == [REMOVED, COMPLETED, REMOVED]
    assert started(execute) == ["first", "middle"]


@pytest.mark.requirement("JOB-22")
@pytest.mark.topology("single", worker=None)
@pytest.mark.parametrize("universe", ["scheduler", "local"])
def test_job_beside_the_schedd_obeys_its_owner_and_its_exit_policy(lab, universe):
    def sleepers():
        return [process for process in lab.submit.host.processes() if process.name == "sleep"]

    job = lab.submit.start_job(universe=universe, program=Program("sleeps"))
    job.wait_until_running()
    eventually(sleepers, count(1))
    lab.submit.tool("condor_hold", job.id)
    eventually(sleepers, count(0))
    eventually(job.events, [Submitted, Executing, Evicted, Held])
    lab.submit.tool("condor_release", job.id)
    job.wait_until_running(starts=2)
    lab.submit.tool("condor_vacate_job", job.id)
    job.wait_until_running(starts=3)
    lab.submit.tool("condor_rm", job.id)
    eventually(lambda: sleepers() + lab.submit.queue(), count(0))
    assert job.events()[4:] == [Released, *[Executing, Evicted] * 2, Aborted]

    failing = {
        "universe": universe,
        "program": Program("fails-once"),
        "should_transfer_files": None,
        "transfer_input_files": None,
    }
    again = lab.submit.start_job(on_exit_remove="ExitCode == 0", **failing)
    held = lab.submit.start_job(on_exit_hold="ExitCode == 3", **failing)
    report = again.finish()
    assert (report.exit_code, report.stdout) == (0, matching("ran\n"))
    assert again.events() == [Submitted, Executing, Evicted, Executing, Terminated]
    eventually(held.ad, has(JobStatus=HELD, HoldReasonCode=3))
