"""Which files travel, where to, by what means, and how many at once."""

import pytest

from crosswind.testing import (
    COMPLETED,
    HELD,
    LINUX,
    Program,
    count,
    eventually,
    has,
    matching,
)

from ..lifecycle.notes import note_path, notes

pytestmark = [pytest.mark.activate, pytest.mark.applies(platforms=LINUX)]

TREE = {"tree/top.txt": "top", "tree/branch/leaf.txt": "leaf"}


def start_lister(lab, inputs, exit_code=0, **commands):
    return lab.submit.start_job(
        program=Program("lists-and-leaves"),
        arguments=exit_code,
        files=TREE,
        transfer_input_files=inputs,
        **commands,
    )


def listed(job):
    return job.finish().stdout.split()


@pytest.mark.requirement("ACT-59")
def test_folders_and_paths_arrive_in_the_shape_that_the_job_asks_for(lab):
    whole = start_lister(lab, "tree", transfer_output_files="results")
    contents = start_lister(
        lab,
        "tree/",
        transfer_output_files="summary",
        transfer_output_remaps='"summary = tree/renamed"',
    )
    deep = {"inputs": "tree/branch/leaf.txt", "transfer_output_files": "results/deep/file"}
    flat, kept = (start_lister(lab, **deep, preserve_relative_paths=each) for each in (False, True))

    assert listed(whole) == ["./tree/branch/leaf.txt", "./tree/top.txt"]
    assert (whole.read("results/deep/file"), whole.read("summary")) == (b"deep\n", None)
    assert listed(contents) == ["./branch/leaf.txt", "./top.txt"]
    assert (contents.read("tree/renamed"), contents.read("summary")) == (b"summary\n", None)
    assert (listed(flat), flat.read("file")) == (["./leaf.txt"], b"deep\n")
    assert (listed(kept), kept.read("results/deep/file")) == (["./tree/branch/leaf.txt"], b"deep\n")


@pytest.mark.requirement("ACT-60")
def test_job_that_fails_returns_no_output_file_under_on_success(lab):
    choice = {"when_to_transfer_output": "ON_SUCCESS", "success_exit_code": 0, "max_retries": 0}
    good, bad = (start_lister(lab, "tree/top.txt", code, **choice) for code in (0, 3))

    assert (listed(good), good.read("summary")) == (["./top.txt"], b"summary\n")
    assert (bad.finish().exit_code, bad.read("summary")) == (3, None)


@pytest.mark.requirement("ACT-67")
def test_starters_log_comes_back_also_when_the_job_cannot_start(lab):
    logging = {"starter_debug": "D_FULLDEBUG", "starter_log": "starter.log"}
    good, bad = (start_lister(lab, name, **logging) for name in ("tree", "absent"))

    good.finish()
    eventually(bad.ad, has(JobStatus=HELD, HoldReasonCode=13))

    assert b"Process exited" in good.read("starter.log")
    assert b"absent" in eventually(lambda: bad.read("starter.log") or b"")


@pytest.mark.requirement("ACT-61")
@pytest.mark.config("execute", FILETRANSFER_PLUGINS=Program("store"))
def test_plug_in_moves_urls_both_ways_and_its_failure_holds_the_job(lab, execute):
    execute.host.make_folders(note_path(execute, "store"), mode=0o777)
    execute.host.write(note_path(execute, "store/far.txt"), b"far")
    assert execute.slots()[0]["HasFileTransferPluginMethods"] == "store"

    def start(source, target):
        remap = f'"summary = store://{target}"'
        return start_lister(
            lab, f"store://{source}", transfer_output_files="summary", transfer_output_remaps=remap
        )

    whole = start("far.txt", "kept")
    no_source, no_target = start("absent.txt", "unused"), start("far.txt", "far.txt/below")

    assert listed(whole) == ["./far.txt"]
    assert (notes(execute, "store/kept"), whole.read("summary")) == (["summary"], None)
    refused = has(JobStatus=HELD, HoldReason=matching("the store refused"))
    eventually(no_source.ad, refused & has(HoldReasonCode=13, NumJobStarts=0))
    eventually(no_target.ad, refused & has(HoldReasonCode=12))


@pytest.mark.requirement("ACT-62")
def test_job_is_held_when_its_input_or_output_is_over_the_limit(lab):
    limits = {"seconds": 0, "input_bytes": 3_000_000}
    within = lab.submit.start_job(**limits, max_transfer_input_mb=4, max_transfer_output_mb=4)
    much_in = lab.submit.start_job(**limits, max_transfer_input_mb=2)
    much_out = lab.submit.start_job(**limits, max_transfer_output_mb=2)

    assert within.finish().starts == 1
    eventually(much_in.ad, has(JobStatus=HELD, HoldReasonCode=32))
    eventually(much_out.ad, has(JobStatus=HELD, HoldReasonCode=33))
    assert (much_in.runs(), much_out.runs()) == ([], count(1))


@pytest.mark.requirement("ACT-63")
@pytest.mark.config("submit", MAX_CONCURRENT_UPLOADS=1, BYTES_REQUIRED_TO_QUEUE_FOR_TRANSFER=0)
def test_transfer_waits_its_turn_and_gets_it_when_the_one_before_is_removed(lab, faults, execute):
    slow = faults.bandwidth(
        execute, lab.submit, at="FILETRANS_UPLOAD", times=1, kilobytes_per_second=50
    )
    first = lab.submit.start_job(input_bytes=30_000_000)
    slow.wait_for_hits()
    eventually(first.ad, has(TransferringInput=True, TransferQueued=False))

    second = lab.submit.start_job(input_bytes=1_000_000)
    eventually(second.ad, has(TransferringInput=True, TransferQueued=True))
    assert second.runs() == []
    lab.submit.tool("condor_rm", first.id)

    assert second.finish().starts == 1


@pytest.mark.requirement("ACT-64")
def test_dataflow_job_is_skipped_only_if_its_output_is_newer_than_its_input(lab):
    dataflow = {"skip_if_dataflow": True, "transfer_output_files": "summary", "hold": True}
    fresh, stale = (start_lister(lab, "tree/top.txt", **dataflow) for _ in range(2))
    for job, date in ((fresh, "2037-01-01"), (stale, "2001-01-01")):
        lab.submit.host.check("touch", "--date", date, f"{job.submission.folder}/summary")
        lab.submit.host.check("chown", lab.submit.host.user, f"{job.submission.folder}/summary")
        lab.submit.tool("condor_release", job.id)

    eventually(fresh.ad, has(JobStatus=COMPLETED, DataflowJobSkipped=True))
    eventually(stale.ad, has(JobStatus=COMPLETED, DataflowJobSkipped=False))
    assert (fresh.read("summary"), stale.read("summary")) == (b"", b"summary\n")
