"""When the machine or the harness breaks, a run ends soon, incomplete, with its results."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from crosswind.lab import load

from ..commands import BIN, ON_X86_64, command, environment, run_suite, write_suite

FIRST = """
    @pytest.mark.unstarted
    def test_first(lab): ...
"""
MISHAPS = {
    "dead Toxiproxy": """
        import contextlib, os
        faults.reset(lab.submit, execute)
        router = Path(f"/proc/{lab._network.router.pid}/ns/net").readlink()
        for each in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (each / "ns/net").readlink() == router:
                    if (each / "comm").read_text().startswith("toxiproxy"):
                        os.kill(int(each.name), 9)
        eventually(lambda: lab.submit.dial(execute), "no such thing", within=1)
    """,
    "vanished host": """
        execute.host.close()
        assert execute.daemons()
    """,
    "hung host": """
        execute.host.remove("/usr/bin/timeout")
        execute.host.write("/usr/bin/timeout", b"#!/bin/sh\\nexec sleep 9999\\n", 0o755)
        eventually(lambda: execute.tool("condor_version", deadline=1))
    """,
}


@pytest.mark.parametrize(
    ("mishap", "said"),
    [
        ("dead Toxiproxy", "Toxiproxy died"),
        ("vanished host", "worker is gone"),
        pytest.param("hung host", "worker did not answer", marks=pytest.mark.slow),
    ],
)
def test_broken_lab_is_an_error_and_never_a_failure(tmp_path, mishap, said):
    second = "    from pathlib import Path\n    @pytest.mark.unstarted\n"
    second += "    def test_second(lab, faults, execute):"

    ran = run_suite(tmp_path, FIRST + second + MISHAPS[mishap], *ON_X86_64)

    assert (ran.status, ran.result("test_first")["outcome"]) == (3, "passed")
    assert ran.result("test_second")["outcome"] == "error"
    assert said in ran.result("test_second")["message"]


def test_full_disk_keeps_the_results_so_far(tmp_path):
    second = """
    @pytest.mark.unstarted
    def test_second(lab):
        import subprocess
        subprocess.run("cat /dev/zero >out/ballast", shell=True)
        assert False
    """
    write_suite(tmp_path, FIRST + second)
    (tmp_path / "out").mkdir()
    script = 'mount -t tmpfs -o size=1m small out; "$@"; s=$?; cp out/results.json .; exit $s'
    argv = ["unshare", "--mount", "sh", "-c", script, "sh", BIN / "crosswind", "run", "test_own.py"]

    done = subprocess.run(
        [*argv, "--out=out", *ON_X86_64],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
        check=False,
    )

    assert done.returncode == 1
    assert "No space left" in done.stdout
    assert "INTERNALERROR" not in done.stdout
    record = json.loads((tmp_path / "results.json").read_text())
    assert (record["verdict"], record["results"][0]["outcome"]) == ("incomplete", "passed")


def test_two_runs_at_once_keep_apart_and_never_share_a_folder(tmp_path):
    body = """
        import os, pathlib

        def test_meet(lab):
            pathlib.Path(f"here-{os.getpid()}").touch()
            eventually(lambda: list(pathlib.Path().glob("here-*")), count(2), within=120)
            assert lab.submit.start_job().finish().starts == 1
            assert len(lab.manager.status("-schedd")) == 1
    """
    write_suite(tmp_path, body)

    def run(out):
        return command(tmp_path, "crosswind", "run", "test_own.py", f"--out={out}", *ON_X86_64)

    with ThreadPoolExecutor() as pool:
        assert sorted(ran.status for ran in pool.map(run, "aab")) == [0, 0, 2]


@pytest.mark.parametrize(("tasks", "doubted"), [(3, False), (60, True)])
def test_failure_is_doubted_only_on_an_overloaded_machine(monkeypatch, tasks, doubted):
    monkeypatch.setattr(load, "_tasks_per_core", lambda: (tasks, tasks))

    assert (load.overload() is not None) == doubted


def test_first_fault_does_not_spend_the_tests_time_on_loading_its_library(tmp_path):
    suite = """
    @pytest.mark.unstarted
    def test_it(lab, faults):
        import sys
        assert "toxiproxy.api" in sys.modules
    """
    assert run_suite(tmp_path, suite, *ON_X86_64).status == 0
