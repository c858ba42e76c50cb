"""The ways into a failed test: `--hold`, `--pdb` and `--count`."""

import json
import signal
import subprocess
import time

import pytest

from crosswind.waiting.waits import eventually

from ..commands import BIN, command, environment
from .small import write_files


def test_hold_keeps_the_failed_lab_for_a_shell_until_ctrl_c(tmp_path):
    host = f"held-{time.time_ns()}"
    write_files(tmp_path, test_own="def test_it(lab):\n    lab.start(*lab.nodes)\n    assert False")
    (tmp_path / "one.toml").write_text((tmp_path / "one.toml").read_text().replace("cm", host))
    with (
        (tmp_path / "said").open("w") as said,
        subprocess.Popen(
            [BIN / "crosswind", "run", "test_own.py", "--hold", "--out=out", "-n1"],
            cwd=tmp_path,
            env=environment(),
            stderr=said,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as run,
    ):
        try:
            eventually(lambda: "crosswind shell HOST" in (tmp_path / "said").read_text(), within=90)
            inside = (tmp_path, "crosswind", "shell", host, "condor_status", "-master")
            eventually(lambda: host in command(*inside).stdout)
            run.send_signal(signal.SIGINT)
            assert run.wait(timeout=60) == 1
        finally:
            run.kill()

    assert json.loads((tmp_path / "out/results.json").read_text())["verdict"] == "fail"
    assert command(tmp_path, "crosswind", "shell", host, "true").status == 2


def test_pdb_stops_in_the_tests_frame_while_its_lab_lives(tmp_path):
    body = "def test_it(lab):\n    mine = 6 * 7\n    eventually(list, within=0.1)"
    write_files(tmp_path, test_own=body)

    done = subprocess.run(
        [BIN / "crosswind", "run", "test_own.py", "--pdb", "--out=out"],
        cwd=tmp_path,
        env=environment(),
        input="p mine\np lab.nodes[0].host.check('echo', 'al' + 'ive')\nc\n",
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )

    assert done.returncode == 1
    assert "(Pdb) 42" in done.stdout
    assert "'alive\\n'" in done.stdout


@pytest.mark.parametrize("selection", ["test_own.py", "test_own.py::test_it[linux-x86_64]"])
def test_count_gives_each_tests_failure_rate(tmp_path, selection):
    body = "import itertools\nN = itertools.count()\ndef test_it(lab): assert next(N) % 2"
    write_files(tmp_path, test_own=body)

    ran = command(tmp_path, "crosswind", "run", selection, "--count=5", "-n0", "--out=out")

    assert ran.status == 1
    assert "3 of 5" in ran.stdout
