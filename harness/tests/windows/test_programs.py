"""The suites' batch files do under Wine's cmd.exe what the suites rely on them for."""

import pytest

from crosswind.model import shipped
from crosswind.waiting.matchers import at_least, count
from crosswind.waiting.waits import always, eventually

from .subject import host_on, install_probe

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def host(wine):
    with host_on(wine) as host:
        host.make_folders(f"{host.scratch}/programs")
        install_probe(host, f"{host.scratch}/programs")
        for path in (shipped.SUITES / "programs").glob("*.bat"):
            host.write(f"{host.scratch}/programs/{path.name}", path.read_bytes())
        yield host


@pytest.fixture
def jobs(host):
    host.make_folders(f"{host.scratch}/jobs")
    yield f"{host.scratch}/jobs"
    host.kill_all()
    host.remove(f"{host.scratch}/jobs")


def script(host, name):
    return f"{host.scratch}/programs/{name}.bat"


def lines(host, path):
    return host.read(path).decode().splitlines() if host.exists(path) else []


def sleepers(host):
    return [each for each in host.processes() if each.command.endswith("sleep 600")]


def test_a_job_beats_until_it_is_told_to_finish(host, jobs):
    host.write(f"{host.home}/input", b"\0\x1a\r\n")
    host.write(f"{host.home}/start.bat", b'@cd /d "%~dp0"\r\n@call %1 ap-1.0 -1 0 1\r\n')
    argv = [f"{host.home}/start.bat", script(host, "job").replace("/", "\\")]
    host.spawn(argv, output=f"{host.home}/stdout", env={"CROSSWIND_SCRATCH": host.scratch})

    def heartbeat():
        return [word for name in beats for word in host.read(f"{jobs}/{name}").split()]

    beats = eventually(lambda: host.list_folder(jobs))
    started, first, state = eventually(heartbeat, count(3))
    assert (beats, state) == ([f"ap-1.0.run.{started.decode()}"], b"run")
    eventually(lambda: float(heartbeat()[1]) - float(first), at_least(1))
    host.write(f"{jobs}/ap-1.0.finish", b"")
    eventually(lambda: heartbeat()[2], b"end")
    said = lines(host, f"{host.home}/stdout")
    assert (said[0], said[2][:5], said[-1]) == ("machine=AMD64", "beat ", "finished=ap-1.0")
    assert host.read(f"{host.home}/output.ap-1.0") == b"\0\x1a\r\n"


def test_hooks_note_each_call_and_misbehave_as_named(host, jobs):
    assert host.check(script(host, "cron-healthy")) == "SiteHealthy = true\n"
    host.check(script(host, "hook-ignores-input"), "cron")
    assert sleepers(host) == []
    host.check(script(host, "hook-keeps-output"))
    eventually(lambda: sleepers(host), count(1))
    pid = host.spawn([script(host, "hook-hangs"), "cron"], output=f"{jobs}/out", env={})
    eventually(lambda: sleepers(host), count(2))
    assert pid in [each.pid for each in host.processes()]
    assert lines(host, f"{jobs}/hook-calls") == ["cron", "", "cron"]


def test_a_cron_job_prints_its_file_and_counts_its_runs(host, jobs):
    host.write(f"{jobs}/ad", b"Probe = 1\n")
    for _ in range(2):
        assert host.check(script(host, "cron_file"), f"{jobs}/ad") == "Probe = 1\n"
    assert len(host.read(f"{jobs}/ad.runs")) == 2


def test_one_jvm_fails_and_the_other_answers_once_it_may(host, jobs):
    failed = host.run([script(host, "jvm-failing"), "-Xmx", "Probe"])
    assert (failed.status, failed.stderr.strip()) == (1, "Invalid maximum heap size: -Xmx")
    host.write(f"{jobs}/jvm-hangs", b"")
    host.spawn([script(host, "jvm-working"), "again"], output=f"{jobs}/out", env={})
    eventually(lambda: lines(host, f"{jobs}/jvm-probes"), ["-Xmx Probe", "again"])
    always(lambda: lines(host, f"{jobs}/out"), [], seconds=2)
    host.remove(f"{jobs}/jvm-hangs")
    eventually(lambda: lines(host, f"{jobs}/out")[-2:], ['JavaVersion = "21.0.1"', "***"])


def test_the_plain_daemon_exits_only_when_its_arguments_say_so(host, jobs):
    assert host.run([script(host, "plain-daemon"), "exit", "99"]).status == 99
    pid = host.spawn([script(host, "plain-daemon"), "go"], output=f"{jobs}/out", env={})
    eventually(lambda: lines(host, f"{jobs}/plain-daemon"), ["start exit 99", "start go"])
    always(lambda: pid in [each.pid for each in host.processes()], True, seconds=2)
