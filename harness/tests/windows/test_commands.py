"""`crosswind doctor` and `crosswind run` with a site file whose Windows machine is Wine."""

import json
import os
import subprocess
from contextlib import closing

import pytest

from crosswind.waiting.waits import eventually

from .packages import make_zip, standin
from .wine import FOLDER, WineMachine

pytestmark = pytest.mark.slow

OPERATIONS = [
    *("login", "files", "clock", "commands", "deadlines", "batch job", "processes", "CPU use"),
    *("sockets", "service", "hung service", "lease", "joining a lab", "the lab's names"),
    *("connections from the lab", "link down and up", "HTCondor", "clearing up"),
]


@pytest.fixture(scope="module")
def options(wine, tmp_path_factory):
    wine.replace_network_commands()
    build = make_zip(tmp_path_factory.mktemp("zip") / "condor.zip", standin("service").read_bytes())
    return ["--site", wine.write_site(), "--build", "debian:trixie", "--build", build]


def findings(output):
    lines = [line.partition("runner, ") for line in output.splitlines() if "runner, " in line]
    return {rest.partition(":")[0]: mark.strip() for mark, _, rest in lines}


def test_doctor_tries_every_operation_even_after_a_dead_run(wine, options):
    wine.on_disk(FOLDER).mkdir()
    before = wine.state()
    argv = wine.command("doctor", *options)
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as doomed:
        assert any("joining a lab" in line for line in doomed.stdout)
        doomed.kill()
    left = wine.state()
    assert all(left[each] != before[each] for each in ("addresses", "routes", "resolver"))
    assert "profile=any" in (wine.folder / "firewall").read_text().split()
    eventually(lambda: not [line for line in wine.running() if "crosswind-agent" in line], True)
    (agent,) = wine.on_disk("C:/users/root").glob("crosswind-agent-*")
    os.utime(agent, (0, 0))

    done = wine.crosswind("doctor", *options)

    assert findings(done.stdout) == dict.fromkeys(OPERATIONS, "ok"), done.stdout + done.stderr
    assert "Wine, which can test the driver but gives no Windows result" in done.stdout
    assert done.returncode == 0
    assert wine.state() == before


def test_wine_gives_no_windows_result(wine, options, tmp_path):
    before = wine.state()
    done = wine.crosswind(
        *("run", *options, "--require-platform", "windows-x86_64", "--out", tmp_path / "run"),
        *("-k", "test_windows_service and windows-x86_64", "-n", 0),
    )
    (result,) = json.loads((tmp_path / "run/results.json").read_text())["results"]
    assert (result["requirement"], result["outcome"]) == ("LIFE-16", "not-run")
    assert "runs Wine, which gives no Windows result" in result["message"]
    assert done.returncode == 3
    assert wine.state() == before


def test_network_commands_that_succeed_and_do_nothing_are_found_out(tmp_path):
    with closing(WineMachine(tmp_path)) as bare:
        done = bare.crosswind("doctor", "--site", bare.write_site())
    assert findings(done.stdout)["joining a lab"] == "MISSING"
    assert "no effect, although `netsh interface ipv4 add address" in done.stdout
    assert done.returncode == 3
