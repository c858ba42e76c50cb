"""What the starter has to read in a sandbox, which by default only the job's user may enter."""

import pytest

from crosswind.testing import LINUX, Program, Terminated, eventually

pytestmark = [pytest.mark.activate, pytest.mark.applies(platforms=LINUX)]

SANDBOXES = ("world", "user")


@pytest.mark.requirement("ACT-65")
@pytest.mark.config("execute", USER_JOB_WRAPPER=Program("wrapper"))
def test_job_whose_wrapper_reports_an_error_does_not_complete(lab, execute):
    for sandbox in SANDBOXES:
        execute.configure(JOB_EXECDIR_PERMISSIONS=sandbox)

        job = lab.submit.start_job(program=Program("step"), arguments="refused")

        def outcome(job=job):
            return [e for e in job.event_log() if e.kind == Terminated or "no licence" in e.text]

        first = eventually(outcome)[0]
        assert first.kind != Terminated, f"the wrapper's error was ignored ({sandbox})"
        lab.submit.tool("condor_rm", job.id)


@pytest.mark.requirement("ACT-66")
def test_manifest_lists_the_sandbox_before_and_after_the_job(lab, execute):
    for sandbox in SANDBOXES:
        execute.configure(JOB_EXECDIR_PERMISSIONS=sandbox)
        job = lab.submit.start_job(manifest_dir="manifest", environment="COLOUR=blue")

        job.finish()

        assert b"COLOUR=blue" in job.read("manifest/environment")
        lists = (job.read(f"manifest/{name}").decode() for name in ("in", "out"))
        before, after = ([name.removeprefix("./") for name in each.split()] for each in lists)
        assert "input" in before, f"the manifest lacks the input ({sandbox}): {before}"
        assert [f"output.{job.key}" in each for each in (before, after)] == [False, True]
