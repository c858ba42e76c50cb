"""However a run ends, it leaves nothing behind and keeps the results that it has."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from crosswind.testing import EMPTY, eventually

from ..commands import BIN, command, environment, write_suite

SUITE = """
    import pathlib, time

    @pytest.mark.unstarted
    def test_first(lab): ...

    def test_second(lab, faults, execute):
        faults.latency(lab.submit, execute, seconds=0.01)
        lab.submit.start_job().wait_until_running()
        pathlib.Path("running").touch()
        eventually(pathlib.Path("go-on").exists, True, within=300)
"""


def processes():
    """For each pid: its parent and its PID namespace."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, parent = (folder / "stat").read_text().rpartition(") ")[2].split()[:2]
            if state != "Z":
                found[int(folder.name)] = (int(parent), (folder / "ns/pid").readlink())
    return found


def family(pid):
    """Its descendants, and whatever else runs in the namespaces that they made."""
    everyone, members = processes(), {pid}
    while more := {p for p, (parent, _) in everyone.items() if parent in members} - members:
        members |= more
    spaces = {everyone[member][1] for member in members} - {everyone[pid][1]}
    return {p: each for p, each in everyone.items() if p in members or each[1] in spaces}


def machine():
    listings = (["ip", "-o", "link"], ["ip", "route"], ["nft", "list", "ruleset"])
    network = [subprocess.run(argv, capture_output=True, check=True).stdout for argv in listings]
    return network, Path("/proc/self/mounts").read_text(), Path("/etc/resolv.conf").read_text()


def survivors(members):
    now = processes()
    return [pid for pid, (_, space) in members.items() if pid in now and now[pid][1] == space]


ENDINGS = {
    "normally": lambda run, folder: (folder / "go-on").touch(),
    "ctrl-c": lambda run, folder: os.killpg(run.pid, signal.SIGINT),
    "sigterm": lambda run, folder: run.terminate(),
    "sigkill": lambda run, folder: run.kill(),
}


@pytest.mark.parametrize(
    ("ending", "workers", "status"),
    [("normally", 0, 0), ("ctrl-c", 0, 3), ("ctrl-c", 1, 3), ("sigterm", 1, 3), ("sigkill", 1, -9)],
)
def test_run_leaves_nothing_and_keeps_its_results(tmp_path, ending, workers, status):
    write_suite(tmp_path, SUITE)
    before = machine()
    argv = [BIN / "crosswind", "run", "test_own.py", "--out=out", "-klinux-x86_64", f"-n{workers}"]
    with subprocess.Popen(
        argv,
        cwd=tmp_path,
        env=environment(),
        start_new_session=True,
        # A shell starts background jobs with SIGINT ignored, which a terminal does not.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            eventually((tmp_path / "running").exists, True, within=180)
            members = family(run.pid)
            assert len(members) > 20
            assert machine() == before
            ENDINGS[ending](run, tmp_path)
            assert run.wait(timeout=90) == status
        finally:
            run.kill()

    eventually(lambda: survivors(members), EMPTY, within=10)
    assert machine() == before
    record = json.loads((tmp_path / "out/results.json").read_text())
    assert record["verdict"] == ("pass" if status == 0 else "incomplete")
    second = "passed" if status == 0 else "not-run"
    assert [each["outcome"] for each in record["results"]] == ["passed", second]


def test_up_offers_a_shell_until_it_is_stopped(tmp_path):
    topology = tmp_path / "own.toml"
    name = f"host-{time.time_ns()}"
    topology.write_text(
        f'schema = 1\n[pools.p]\n[hosts]\n{name} = {{ pool = "p", roles = ["manager", "execute"] }}'
    )
    argv = [BIN / "crosswind", "up", topology, "--platform", "linux-i686"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as up:
        try:
            assert any("The pool is up" in line for line in up.stdout)
            members = family(up.pid)
            ran = command(tmp_path, "crosswind", "shell", name, "condor_status", "-af", "Arch")
        finally:
            up.terminate()

    assert (ran.stdout, up.returncode) == ("INTEL\n", 0)
    assert survivors(members) == []
    assert command(tmp_path, "crosswind", "shell", name, "true").status == 2
