"""Jobs whose files the schedd keeps: spooled from this host or another, and fetched later."""

import pytest

from crosswind.model.errors import NotApplicable
from crosswind.testing import (
    COMPLETED,
    EMPTY,
    HELD,
    LINUX,
    Program,
    Submitted,
    always,
    at_least,
    count,
    eventually,
    has,
)

pytestmark = [pytest.mark.jobs, pytest.mark.applies(platforms=LINUX)]

SPOOLING_INPUT = 16
INPUT = bytes(range(256)) * 4096
COPY = b"""
executable = /bin/cp
transfer_executable = false
arguments = input copy
transfer_input_files = input
should_transfer_files = YES
requirements = Arch =!= undefined
queue
"""


def spooled(lab, job):
    """What the schedd's spool holds for the job's cluster."""
    host = lab.submit.host
    spool, cluster = f"{host.home}/spool", job.id.partition(".")[0]
    try:
        return host.list_folder(f"{spool}/{cluster}")
    except FileNotFoundError:
        return []


class Laptop:
    """Alice on a host without a schedd, with a token from the one that she uses."""

    def __init__(self, lab):
        self.node, self.schedd = lab.manager, lab.submit.fqdn
        self.folder = f"{self.node.host.scratch}/laptop"
        token = lab.submit.tool("condor_token_fetch", user="alice")
        self.node.host.make_folders(self.folder, f"{self.folder}/tokens", owner="alice")
        for name, content in {"token": token.encode(), "job.sub": COPY, "input": INPUT}.items():
            self.node.host.write(f"{self.folder}/{name}", content)
        # A token is ignored unless it is its user's alone.
        self.node.host.check(
            "install", "-m", "600", "-o", "alice", f"{self.folder}/token", f"{self.folder}/tokens"
        )
        eventually(lambda: lab.submit.ads("schedd"))

    def run(self, tool, *arguments):
        env = {"_CONDOR_SEC_TOKEN_DIRECTORY": f"{self.folder}/tokens"}
        return self.node.try_tool(
            tool, "-name", self.schedd, *arguments, user="alice", cwd=self.folder, env=env
        )

    def copy(self):
        return self.node.host.read(f"{self.folder}/copy")


@pytest.mark.requirement("JOB-01")
def test_spooled_job_keeps_its_input_and_output_through_crashes_until_fetched(lab, faults):
    job = lab.submit.start_job(spool=True, requirements="Arch =!= undefined && MY.Go =?= true")
    lab.submit.host.remove(f"{job.submission.folder}/input")
    eventually(job.ad, has(StageInFinish=at_least(1), LastHoldReasonCode=SPOOLING_INPUT))
    faults.kill(lab.submit, "schedd")
    eventually(lab.submit.queue)

    lab.submit.tool("condor_qedit", job.id, "Go", "true")
    job.let_finish()
    eventually(lab.submit.queue, count(1, JobStatus=COMPLETED))
    faults.kill(lab.submit, "schedd")
    eventually(lab.submit.queue, count(1, JobStatus=COMPLETED))
    lab.submit.start_job(user="bob", hold=True)
    lab.submit.try_tool("condor_transfer_data", job.id, user="bob")
    assert job.ad() == has(StageOutStart=None)
    assert (job.stdout(), spooled(lab, job)) == ("", ["0"])

    assert job.finish().starts == 1
    eventually(job.ad, has(StageOutFinish=at_least(1)))
    lab.submit.tool("condor_rm", job.id)
    eventually(lambda: spooled(lab, job), EMPTY)


@pytest.mark.requirement("JOB-02")
@pytest.mark.variant(security="idtokens")
def test_cut_upload_starts_no_job_and_cut_download_can_be_repeated(lab, faults):
    laptop = Laptop(lab)
    upload = {"at": "SPOOL_JOB_FILES_WITH_PERMS", "after": len(INPUT) // 2}
    with faults.cut(laptop.node, lab.submit, **upload):
        assert laptop.run("condor_submit", "-spool", "job.sub").status == 1
    assert laptop.run("condor_submit", "-spool", "job.sub").status == 0
    eventually(lab.submit.queue, count(1, ClusterId=2, JobStatus=COMPLETED))

    download = {"at": "TRANSFER_DATA_WITH_PERMS", "after": len(INPUT) // 2, "replies": True}
    with faults.cut(laptop.node, lab.submit, **download):
        assert laptop.run("condor_transfer_data", 2).status == 1

    assert laptop.run("condor_transfer_data", 2).status == 0
    assert laptop.copy() == INPUT
    assert lab.connections(lab.submit, at="ACTIVATE_CLAIM") == count(1)


@pytest.mark.requirement("JOB-39")
def test_exported_jobs_do_not_run_until_taken_back_or_imported(lab):
    host, program = lab.submit.host, lab.submit.install(Program("exports"), ".py")
    if host.run(["python3", "-c", "import htcondor2"], deadline=60).status != 0:
        raise NotApplicable("this build has no Python bindings")

    def send(action, job):
        argv = [program, action, job.id.partition(".")[0], job.submission.folder]
        done = host.run(argv, deadline=60, user="alice", env=lab.submit.dialect.environment)
        assert done.status == 0, done

    closed = {"requirements": "Arch =!= undefined && TARGET.Open =?= true"}
    back, imported, control = (lab.submit.start_job(**closed) for _ in range(3))
    send("export", back)
    send("export", imported)
    lab.execute.reconfig(Open=True, STARTD_ATTRS="Open")
    control.finish()
    always(lambda: back.events() + imported.events(), [Submitted] * 2, seconds=2)

    # What another schedd would have added to the exported queue.
    log = f"{imported.submission.folder}/job_queue.log"
    host.write(log, host.read(log) + f"103 {imported.id} JobStatus {HELD}\n".encode(), 0o666)
    send("unexport", back)
    send("import", imported)
    # A schedd looks at a job that it has taken back only when its queue next changes.
    lab.submit.start_job()

    assert imported.ad() == has(JobStatus=HELD, Managed=None)
    assert back.finish().starts == 1
