"""Late materialisation: the schedd makes a cluster's jobs as they are needed."""

import pytest

from crosswind.testing import (
    COMPLETED,
    HELD,
    IDLE,
    LINUX,
    all_have,
    always,
    count,
    eventually,
    has,
)

pytestmark = [pytest.mark.jobs, pytest.mark.applies(platforms=LINUX)]

COLOURS = ["red", "green", "blue", "grey", "white"]
FACTORY = """
executable = /bin/true
transfer_executable = false
should_transfer_files = YES
request_disk = 1024
requirements = Arch =!= undefined && (ProcId < 1 || TARGET.Open =?= true)
log = events
+Colour = "$(colour)"
{limit}
queue colour in ({colours})
"""


def start_factory(lab, limit):
    """Its jobs after the first wait for a slot with `Open`. Returns a reader of its event log."""
    host = lab.submit.host
    folder = f"{host.scratch}/factory"
    host.make_folders(folder, owner=host.user)
    host.write(f"{folder}/job.sub", FACTORY.format(limit=limit, colours=" ".join(COLOURS)).encode())
    lab.submit.tool("condor_submit", "job.sub", user=host.user, cwd=folder)

    def cluster_events():
        lines = host.read(f"{folder}/events").decode().splitlines()
        names = {"035": "submitted", "036": "removed", "037": "paused", "038": "resumed"}
        return [names[line[:3]] for line in lines if line[:3] in names]

    return cluster_events


def procs(lab):
    return sorted(ad["ProcId"] for ad in lab.submit.queue())


def factories(lab):
    return lab.submit.query("condor_q", "-allusers", "-factory")


@pytest.mark.requirement("JOB-34")
def test_factory_keeps_to_its_limit_and_makes_each_job_once_across_a_crash(lab, faults, execute):
    events = start_factory(lab, "max_materialize = 2")
    eventually(lambda: procs(lab), [1, 2])

    faults.kill(lab.submit, "schedd")
    eventually(lambda: procs(lab), [1, 2])
    always(lambda: procs(lab), [1, 2], seconds=2)
    execute.reconfig(Open=True, STARTD_ATTRS="Open")

    eventually(events, ["submitted", "removed"])
    # The history can have a job twice, if it ended just before the crash.
    done = {
        (ad["ProcId"], ad["Colour"], ad["JobStatus"]) for ad in lab.submit.query("condor_history")
    }
    assert done == {(proc, colour, COMPLETED) for proc, colour in enumerate(COLOURS)}
    assert [move for move in execute.transitions() if move.new == "Claimed/Busy"] == count(5)
    assert factories(lab) == []


@pytest.mark.requirement("JOB-35")
@pytest.mark.topology("single", worker=None)
def test_factory_pauses_while_held_and_goes_with_its_cluster(lab):
    events = start_factory(lab, "max_idle = 2")
    eventually(lambda: procs(lab), [0, 1])

    lab.submit.tool("condor_hold", 1)
    eventually(lab.submit.queue, all_have(JobStatus=HELD))
    lab.submit.tool("condor_rm", "1.0")
    eventually(lambda: procs(lab), [1])
    always(lambda: procs(lab), [1], seconds=2)
    assert factories(lab) == [has(JobMaterializePaused=1, JobMaterializeNextProcId=2)]

    lab.submit.tool("condor_release", 1)
    eventually(lab.submit.queue, count(2, JobStatus=IDLE))
    assert procs(lab) == [1, 2]

    lab.submit.tool("condor_rm", 1)
    eventually(events, ["submitted", "paused", "resumed", "removed"])
    assert lab.submit.queue() + factories(lab) == []
