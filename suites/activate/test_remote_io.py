"""A running job and its submit host reach each other's files: Chirp, streams and condor_tail."""

import random

import pytest

from crosswind.testing import (
    LINUX,
    Disconnected,
    EventKind,
    Program,
    Reconnected,
    at_least,
    eventually,
    has,
    includes,
    matching,
)

from .recovery import RECONNECTABLE, RECONNECTED
from .steering import chirp_config_of, notes_of, order, sandbox_of, start_steered

pytestmark = [pytest.mark.activate, pytest.mark.applies(platforms=LINUX), RECONNECTABLE]


def chirp_of(job, execute):
    """Runs condor_chirp in the job's sandbox, and gives its output, or None if it fails."""
    tool, sandbox = f"{execute.knob('LIBEXEC')}/condor_chirp", sandbox_of(job)
    env = {**execute.dialect.environment, "_CONDOR_CHIRP_CONFIG": chirp_config_of(job)}

    def chirp(*arguments):
        argv = [tool, *map(str, arguments)]
        done = execute.host.run(argv, deadline=60, cwd=sandbox, env=env)
        # Its status is no guide, since some commands exit with their number of bytes.
        return None if "Error: " in done.stdout or done.stderr else done.stdout.strip()

    return chirp


@pytest.mark.requirement("ACT-47")
def test_chirp_reads_writes_and_manages_files_on_the_submit_host(lab, execute, subtests):
    job = start_steered(lab, want_io_proxy=True, files={"text": "0123456789", "letters": "abcd"})
    chirp = chirp_of(job, execute)
    lab.submit.host.check("chown", lab.submit.host.user, f"{job.submission.folder}/text")

    with subtests.test("reading"):
        assert chirp("fetch", "text", "fetched") == ""
        assert execute.host.read(f"{sandbox_of(job)}/fetched") == b"0123456789"
        assert chirp("read", "text", 3) == "012"
        assert chirp("read", "-offset", 4, "text", 3) == "456"
        assert chirp("read", "-offset", 1, "-stride", 2, 4, "text", 4) == "1256"
        assert chirp("read", "absent", 3) is None
    with subtests.test("writing"):
        assert chirp("put", "text", "copy") == ""
        eventually(lambda: job.read("copy"), b"0123456789")
        assert chirp("write", "-offset", 8, "copy", "letters") == ""
        assert chirp("write", "-offset", 0, "-stride", 2, 4, "copy", "letters") == ""
        assert job.read("copy") == b"ab23cd67abcd"
        assert chirp("truncate", "copy", 5) == ""
        assert job.read("copy") == b"ab23c"
    with subtests.test("links"):
        assert (chirp("link", "text", "hard"), chirp("link", "-s", "letters", "soft")) == ("", "")
        assert (job.read("hard"), job.read("soft")) == (b"0123456789", b"abcd")
        assert chirp("readlink", "soft", 99) == matching("^letters")
        assert chirp("stat", "soft") == matching(r"mode: 33261\n(?s:.*)size: 4\n")
        assert chirp("lstat", "soft") == matching(r"mode: 41471\n")
        assert (chirp("remove", "hard"), job.read("hard")) == ("", None)
    with subtests.test("properties"):
        assert (chirp("access", "text", "x"), chirp("access", "input", "x")) == ("", None)
        assert chirp("chmod", "text", 600) == chirp("utime", "text", 10**9, 10**9) == ""
        assert chirp("stat", "text") == matching(r"mode: 33152\n(?s:.*)mtime: .* 2001\n")
        assert chirp("statfs", "text") == matching(r"bsize: [1-9]")
    with subtests.test("identities"):
        names = (chirp("whoami"), chirp("whoareyou", "submit"))
        assert names == ("CONDOR", "UNKNOWN"), f"whoami and whoareyou gave {names}"
    with subtests.test("owners"):
        ids = [
            lab.submit.host.check("id", flag, lab.submit.host.user).strip() for flag in ("-u", "-g")
        ]
        assert [chirp(verb, "text", *ids) for verb in ("chown", "lchown")] == ["", ""]
        assert [chirp(verb, "absent", *ids) for verb in ("chown", "lchown")] == [None, None]
    with subtests.test("folders"):
        folder = f"{job.submission.folder}/folder"
        lab.submit.host.make_folders(folder, f"{folder}/empty", owner=lab.submit.host.user)
        lab.submit.host.write(f"{folder}/file", b"1234567")
        assert chirp("getdir", "folder").split() == includes("empty", "file")
        assert chirp("getdir", "-l", "folder") == matching(r"file\n(?s:.*)size: 7\n")
        assert (chirp("rmdir", "folder/empty"), chirp("rmdir", "folder")) == ("", None)
        assert lab.submit.host.list_folder(folder) == ["file"]
        assert (chirp("rmdir", "-r", "folder"), job.read("folder/file")) == ("", None)


@pytest.mark.requirement("ACT-47")
def test_chirp_protocol_works_on_an_open_file(lab):
    session = {
        "mkdir folder 493": "0",
        "open folder/draft rwc 420": "opened",
        "write FD 10<0123456789": "10",
        "lseek FD 2 0": "2",
        "read FD 3": "3 234",
        "ftruncate FD 6": "0",
        "fchmod FD 384": "0",
        "fchown FD -1 -1": "0",
        "fsync FD": "0",
        "fstat FD": matching(r"^0 \d+ \d+ 33152 1 \d+ \d+ 0 6 "),
        "close FD": "0",
        "read FD 1": matching("^-"),
        "rename folder/draft folder/final": "0",
        "constrain Memory>17": "0",
    }
    files = {"requests": "".join(f"{request}\n" for request in session)}

    job = lab.submit.start_job(
        program=Program("chirp-session"), want_io_proxy=True, files=files, input="requests"
    )

    assert job.finish().stdout.splitlines() == list(session.values())
    assert (job.read("folder/draft"), job.read("folder/final")) == (None, b"012345")
    eventually(job.ad, has(AgentRequirements="Memory > 17"))


@pytest.mark.requirement("ACT-48")
@pytest.mark.config("execute", STARTER_UPDATE_INTERVAL=2)
@pytest.mark.config("submit", SHADOW_QUEUE_UPDATE_INTERVAL=2)
def test_chirp_changes_the_job_ad_as_far_as_the_job_asked_for_it(lab, execute):
    asking, plain = start_steered(lab, want_io_proxy=True), start_steered(lab)
    chirp, limited = chirp_of(asking, execute), chirp_of(plain, execute)

    assert chirp("set_job_attr", "Step", 7) == chirp("ulog", "halfway there") == ""
    assert chirp("get_job_attr", "Step") == "7"
    eventually(asking.ad, has(Step=7))
    assert "halfway there" in [each.text for each in asking.event_log()]

    assert limited("set_job_attr", "Step", 7) is limited("read", "input", 3) is None
    limited("set_job_attr_delayed", "Step", 7)
    assert limited("set_job_attr_delayed", "ChirpStep", 8) == ""
    assert limited("get_job_attr_delayed", "RequestMemory") == "128"
    eventually(plain.ad, has(ChirpStep=8, Step=None))


@pytest.mark.requirement("ACT-49")
def test_chirp_fails_while_the_shadow_is_away_and_works_after_the_reconnect(lab, faults, execute):
    job = start_steered(lab, want_io_proxy=True)
    chirp = chirp_of(job, execute)

    with faults.reset(lab.submit, execute, at="CA_CMD"):
        faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")
        eventually(job.events, includes(Disconnected))
        assert chirp("set_job_attr", "Step", 1) is None
    eventually(job.events, RECONNECTED)

    assert chirp("set_job_attr", "Step", 2) == ""
    eventually(job.ad, has(Step=2))
    assert notes_of(job) == ["started at 0"]


@pytest.mark.requirement("ACT-50")
def test_streamed_input_goes_on_from_the_same_byte_after_a_reconnect(lab, faults, execute):
    data = random.Random(50).randbytes(1_000_000)
    streaming = {"input": "data", "stream_input": True, "transfer_input_files": None}
    job = start_steered(lab, files={"data": data[:600_000]}, **streaming)
    order(job, "read", 300_000)
    # Only a stream can bring what is written after the job's start.
    # It is appended, since a file that is rewritten ends early for a moment.
    path = f"{job.submission.folder}/data"
    lab.submit.host.write(f"{path}.rest", data[600_000:])
    lab.submit.host.check("dd", f"if={path}.rest", f"of={path}", "oflag=append", "conv=notrunc")

    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")
    eventually(job.events, includes(Reconnected))
    order(job, "read", 2_000_000)

    copy = execute.host.read(f"{sandbox_of(job)}/copy")
    assert (len(copy), copy == data) == (len(data), True)
    assert job.events() == RECONNECTED


@pytest.mark.requirement("ACT-51")
def test_tail_shows_the_end_of_a_running_jobs_output_and_no_other_file(lab):
    job = start_steered(lab, transfer_output_files="progress")
    order(job, "print", "the first line")
    order(job, "print", "the last line")
    order(job, "reach", 17)

    def tail(*arguments):
        return lab.submit.try_tool("condor_tail", *arguments, user=lab.submit.host.user)

    eventually(lambda: tail(job.id).stdout, "the first line\nthe last line\n")
    assert tail("-maxbytes", 10, job.id).stdout == "last line\n"
    assert tail("-no-stdout", job.id, "progress").stdout == "17\n"
    assert tail("-no-stdout", job.id, "input").stderr == matching("not authorized")
    assert job.stdout() == ""


@pytest.mark.requirement("ACT-52")
@pytest.mark.config("execute", STARTER_UPDATE_INTERVAL=2, STARTER_UPDATE_INTERVAL_MAX=4)
@pytest.mark.config("submit", SHADOW_QUEUE_UPDATE_INTERVAL=2)
def test_updates_reach_the_queue_and_their_absence_breaks_the_connection(lab, faults, execute):
    job = start_steered(lab)
    order(job, "fill", 5_000_000)
    eventually(job.ad, has(DiskUsage=at_least(4800), ResidentSetSize=at_least(1)))
    assert job.event_log(EventKind.ImageSize)[-1].text == matching("ResidentSetSize of job")
    assert Disconnected not in job.events()

    with faults.freeze(execute, "starter"):
        eventually(job.events, includes(Disconnected))

    eventually(job.events, includes(Reconnected))
    assert notes_of(job) == ["started at 0"]
