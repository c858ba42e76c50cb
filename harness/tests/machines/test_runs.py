"""The command itself, with a site file."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from crosswind.model import shipped
from crosswind.waiting.waits import eventually

from .premises import open_premises
from .sshd import make_key

CROSSWIND = Path(sys.executable).with_name("crosswind")
RESET = [f"{shipped.SUITES}/claim/test_failed_requests.py", "-k", "request_is_reset and x86_64-ssh"]


@pytest.fixture
def premises(tmp_path):
    with open_premises(tmp_path) as premises:
        yield premises


def argv(premises, command, *arguments):
    site = premises.site_file('tunnel = "ssh"')
    return [*premises.office.enter("net"), CROSSWIND, command, "--site", site, *arguments]


def crosswind(*arguments):
    return subprocess.run(argv(*arguments), capture_output=True, text=True, check=False)


def results(out):
    return json.loads((out / "results.json").read_text())["results"]


@pytest.mark.slow
def test_a_machine_joins_a_pool_suffers_a_fault_and_is_left_as_it_was(premises, tmp_path):
    before, out = premises.survey(), tmp_path / "out"
    done = crosswind(premises, "run", *RESET, "--keep-evidence", "--out", out)

    assert done.returncode == 0, done.stdout + done.stderr
    (result,) = results(out)
    assert (result["runtime"], result["outcome"]) == ("ssh", "passed")
    assert result["faults"][0]["hits"] >= 2
    eventually(premises.survey, before)

    files = [path for path in out.rglob("*") if path.is_file()]
    assert out / result["evidence"] / "worker/StartLog" in files
    written = done.stdout + done.stderr + "".join(f.read_text(errors="replace") for f in files)
    for line in (tmp_path / "user").read_text().splitlines():
        assert line not in written
    assert not re.search(r"eyJ[\w-]+\.eyJ[\w-]+\.[\w-]{20}", written)


@pytest.mark.slow
def test_a_killed_run_leaves_nothing_on_the_machine(premises):
    before = premises.survey()
    with subprocess.Popen(argv(premises, "up", "attached"), stdout=subprocess.PIPE) as run:
        try:
            assert any(b"The pool is up" in line for line in run.stdout)
            assert "condor_startd" in premises.survey()
        finally:
            run.kill()
    eventually(premises.survey, before)


@pytest.mark.slow
def test_a_wrong_key_makes_the_run_incomplete(premises, tmp_path):
    make_key(tmp_path / "stranger")
    (tmp_path / "stranger").replace(tmp_path / "user")
    assert crosswind(premises, "run", *RESET, "--out", tmp_path / "out").returncode == 3
    (result,) = results(tmp_path / "out")
    assert result["outcome"] == "error"
    assert re.search(r"machine box: .* refused \S+/user for root", result["message"])


def test_doctor_tries_each_machine_and_changes_nothing(premises):
    before = premises.survey()
    assert re.search(r"ok +machine box: Linux \S+ x86_64", crosswind(premises, "doctor").stdout)
    eventually(premises.survey, before)

    premises.box.ip(["link set wan down"])
    done = crosswind(premises, "doctor")
    assert done.returncode == 3
    assert re.search(r"MISSING +machine box: .*cannot reach", done.stdout)
