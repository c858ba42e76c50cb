"""A job that saves its own progress, and takes it up again after an eviction."""

from itertools import pairwise

import pytest

from crosswind.testing import (
    HELD,
    LINUX,
    Program,
    eventually,
    has,
    includes,
)

from ..lifecycle.notes import note_path, notes
from .steering import expect_notes, notes_of, order, sandbox_of, start_steered

pytestmark = [pytest.mark.activate, pytest.mark.applies(platforms=LINUX)]

CHECKPOINTED = 85


def checkpoint(job, progress):
    __tracebackhide__ = True
    order(job, "reach", progress)
    order(job, "exit", CHECKPOINTED)
    expect_notes(job, f"started at {progress}")


def vacate(lab, job):
    """Returns the note with which the job's next run starts."""
    __tracebackhide__ = True
    before = len(notes_of(job))
    lab.submit.tool("condor_vacate_job", job.id)
    expect_notes(job, "got SIGTERM")
    order(job, "exit", 0)
    return eventually(lambda: notes_of(job)[before + 1 :], what=f"next start of {job}")[0]


@pytest.mark.requirement("ACT-42")
def test_job_restarts_in_place_at_a_checkpoint_and_resumes_from_the_last_one(lab):
    job = start_steered(
        lab, checkpoint_exit_code=CHECKPOINTED, transfer_checkpoint_files="progress"
    )
    sandbox = sandbox_of(job)

    checkpoint(job, 1)
    checkpoint(job, 2)
    assert sandbox_of(job) == sandbox
    assert job.read("progress") is None
    order(job, "reach", 3)

    assert vacate(lab, job) == "started at 2"
    assert sandbox_of(job) != sandbox
    assert job.ad() == has(CheckpointNumber=1)
    order(job, "reach", 4)
    job.finish()
    assert job.read("progress") == b"4\n"


@pytest.mark.requirement("DEF-2566")
@pytest.mark.incident(ticket=2566)
@pytest.mark.config("execute", STARTER_INITIAL_UPDATE_INTERVAL=0)
def test_checkpoint_of_the_whole_sandbox_has_none_of_htcondors_own_files(lab, execute):
    job = start_steered(lab, checkpoint_exit_code=CHECKPOINTED)
    # Newer releases keep the startd's updates beside the job's folder.
    updates = [f"{sandbox_of(job)}/{folder}/.update.ad" for folder in (".", "../htcondor")]
    # One that came before the job's input would count as unchanged, and so be left out.
    for update in updates:
        execute.host.remove(update)
    eventually(
        lambda: any(map(execute.host.exists, updates)), True, what="an update in the sandbox"
    )

    checkpoint(job, 1)

    spool = f"{lab.submit.host.home}/spool/1/0/cluster1.proc0.subproc0"
    saved = eventually(lambda: lab.submit.host.list_folder(spool), includes("progress"))
    assert ".update.ad" not in saved, f"the checkpoint has the startd's file: {saved}"
    assert vacate(lab, job) == "started at 1"


@pytest.mark.requirement("ACT-43")
def test_checkpoint_that_is_cut_short_leaves_the_last_whole_one(lab, faults, execute):
    job = start_steered(
        lab, checkpoint_exit_code=CHECKPOINTED, transfer_checkpoint_files="progress, ballast"
    )
    order(job, "fill", 1000)
    checkpoint(job, 1)
    order(job, "fill", 2_000_000)

    with faults.cut(execute, lab.submit, at="FILETRANS_DOWNLOAD", after=20_000):
        checkpoint(job, 2)

    assert vacate(lab, job) == "started at 1"
    assert len(execute.host.read(f"{sandbox_of(job)}/ballast")) == 1000


@pytest.mark.requirement("ACT-44")
@pytest.mark.pool_time
def test_files_outlast_an_eviction_only_if_the_job_asks_for_that(lab):
    keeping = start_steered(lab, when_to_transfer_output="ON_EXIT_OR_EVICT")
    plain = start_steered(lab, when_to_transfer_output="ON_EXIT")
    order(keeping, "reach", 1)
    order(plain, "reach", 1)

    assert vacate(lab, keeping) == "started at 1"
    assert vacate(lab, plain) == "started at 0"

    assert keeping.read("progress") is None
    keeping.finish()
    assert keeping.read("progress") == b"1\n", "a file of the first run did not come back"


@pytest.mark.requirement("ACT-43")
def test_transfer_at_eviction_that_is_cut_short_leaves_the_last_whole_one(lab, faults, execute):
    job = start_steered(
        lab, when_to_transfer_output="ON_EXIT_OR_EVICT", transfer_output_files="progress, ballast"
    )
    order(job, "reach", 1)
    order(job, "fill", 1000)
    assert vacate(lab, job) == "started at 1"
    order(job, "reach", 2)
    order(job, "fill", 2_000_000)

    faults.cut(execute, lab.submit, at="FILETRANS_DOWNLOAD", after=20_000)

    assert vacate(lab, job) == "started at 1"
    assert len(execute.host.read(f"{sandbox_of(job)}/ballast")) == 1000


@pytest.mark.requirement("ACT-45")
@pytest.mark.config("execute", PERIODIC_CHECKPOINT="time() - LastPeriodicCheckpoint > 3")
def test_job_that_is_asked_for_a_checkpoint_is_held_unless_it_exits_as_promised(lab):
    asking = {"MY.WantCheckpointSignal": True, "MY.CheckpointSig": '"SIGUSR2"'}
    job = start_steered(
        lab, checkpoint_exit_code=CHECKPOINTED, transfer_checkpoint_files="progress", **asking
    )

    expect_notes(job, "got SIGUSR2")
    order(job, "reach", 1)
    order(job, "exit", CHECKPOINTED)
    # The signal is repeated, so these need not stay the latest notes.
    eventually(lambda: list(pairwise(notes_of(job))), includes(("started at 1", "got SIGUSR2")))
    order(job, "exit", 1)

    eventually(job.ad, has(JobStatus=HELD, HoldReasonCode=36))
    earlier = len(notes_of(job))
    lab.submit.tool("condor_release", job.id)
    assert eventually(lambda: notes_of(job)[earlier:])[0] == "started at 1"


@pytest.mark.requirement("ACT-46")
@pytest.mark.topology("one-slot")
@pytest.mark.config("execute", FILETRANSFER_PLUGINS=Program("store"))
@pytest.mark.parametrize("account", ["condor", "nobody"])
def test_checkpoint_goes_to_its_destination_and_is_not_used_once_damaged(lab, execute, account):
    execute.configure(SLOT1_USER=account)
    destinations = note_path(lab.submit, "destinations")
    lab.submit.host.write(destinations, b"* store://saved/ /bin/true\n")
    lab.submit.reconfig(CHECKPOINT_DESTINATION_MAPFILE=destinations)
    saving = {"checkpoint_exit_code": CHECKPOINTED, "transfer_checkpoint_files": "progress"}
    job = start_steered(lab, **saving, checkpoint_destination="store://saved/")
    stored = f"store/saved/{job.ad()['GlobalJobId'].replace('#', '_')}/0000/progress"

    checkpoint(job, 1)
    assert notes(execute, stored) == ["1"]
    assert vacate(lab, job) == "started at 1"

    execute.host.write(note_path(execute, stored), b"9\n")
    lab.submit.tool("condor_vacate_job", "-fast", job.id)
    eventually(lambda: execute.log("starter", "not have expected checksum") or notes_of(job)[4:])
    assert "started at 9" not in notes_of(job), "the job resumed from a damaged checkpoint"
