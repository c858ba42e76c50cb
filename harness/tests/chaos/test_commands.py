"""The three commands, as a user runs them, on real pools."""

import os
import signal
import subprocess

import pytest

from crosswind.chaos.plan import load_plan, save_plan
from crosswind.chaos.scenarios import SCENARIOS
from crosswind.testing import Cluster, Plan, ScheduledFault

from ..commands import BIN, crosswind, ran
from ..own_builds.making import debians_package, upstream_release_dir

slow = pytest.mark.slow

D1 = "needless restart of a finished job after Disconnected repeatedly, Reconnected repeatedly"

#: What stands in front of one program of a real build, to break it.
SABOTAGE = {
    # 113 tells the schedd to remove the job.
    "job lost": ("condor_shadow", '[[ " $* " != *" 1.0 "* ]] || exit 113'),
    # The schedd then keeps every claim for a day after its last job.
    "slot not freed": (
        "condor_schedd",
        "export _CONDOR_JOB_TRANSFORM_NAMES=A _CONDOR_JOB_TRANSFORM_A='SET KeepClaimIdle 86400'",
    ),
}


def test_interrupted_chaos_judges_what_it_has(tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    argv = [BIN / "crosswind", "chaos", "--seed=1", "--minutes=60", "--out=out"]
    with subprocess.Popen(argv, cwd=tmp_path, env=env, stderr=subprocess.PIPE, text=True) as run:
        assert any("jobs ended" in line for line in run.stderr)
        run.send_signal(signal.SIGTERM)
        assert run.wait(timeout=120) == 3

    result = ran(tmp_path / "out")[0]
    assert "seed 1 round 1 was interrupted" in result["message"]
    (trial,) = result["trials"]
    assert trial["jobs"] > 0
    judged = crosswind("replay", "--judge", tmp_path / "out" / trial["evidence"], cwd=tmp_path)
    assert "ends before the pool was healed" in judged.stdout


def test_plan_is_incomplete_if_one_of_its_faults_misses(tmp_path):
    link = {"kind": "reset", "host": "submit", "peer": "worker", "nth": 1}
    faults = [
        ScheduledFault(**link, command="REQUEST_CLAIM"),
        ScheduledFault(**link, command="SUSPEND_CLAIM"),
        ScheduledFault(kind="kill", host="worker", daemon="shadow"),
        ScheduledFault(kind="kill", host="cm", daemon="starter", optional=True),
    ]
    save_plan(Plan(jobs=[Cluster(seconds=0)], faults=faults), tmp_path / "plan.toml")

    done = crosswind("replay", "plan.toml", "--times=1", "--out=out", cwd=tmp_path)

    assert done.returncode == 3
    (result,) = ran(tmp_path / "out")
    missed = ["kill shadow on worker", "reset SUSPEND_CLAIM submit -> worker"]
    assert result["trials"][0]["unproven"] == [f"{each} hit nothing" for each in missed]
    assert all(each in result["message"] for each in missed)


@slow
@pytest.mark.parametrize("signature", SABOTAGE)
def test_chaos_fails_a_broken_build(tmp_path, signature):
    release = upstream_release_dir(debians_package()[1], tmp_path)
    name, line = SABOTAGE[signature]
    program = release / "sbin" / name
    program.rename(program.with_name(f"real_{name}"))
    program.write_text(f'#!/bin/bash\n{line}\nexec -a {name} "${{0%/*}}/real_{name}" "$@"\n')
    program.chmod(0o755)

    arguments = ["--seed=1", "--minutes=0.3", f"--build={release}", "--out=out"]
    done = crosswind("chaos", *arguments, cwd=tmp_path)

    assert done.returncode == 1
    assert f"NEW: {signature}" in done.stdout


@slow
def test_sweep_finds_d1_by_itself(tmp_path):
    selection = "linux-x86_64 and plain and reset_open"
    done = crosswind("sweep", "-k", selection, "--known-issues=none", "--out=out", cwd=tmp_path)

    assert done.returncode == 1
    assert f"NEW: {D1}" in done.stdout
    (row,) = [line for line in done.stdout.splitlines() if "| ACTIVATE_CLAIM " in line]
    assert "FAILED" in row


@slow
def test_d1_is_shrunk_out_of_twenty_faults(tmp_path):
    harmless = [
        {"kind": "latency", "host": "cm", "peer": "submit", "amount": 50},
        {"kind": "reset_open", "host": "worker", "peer": "cm"},
        {"kind": "freeze", "host": "cm", "daemon": "negotiator"},
        {"kind": "loss", "host": "submit", "peer": "cm", "amount": 5},
    ]
    faults = [ScheduledFault(**harmless[n % 4], at=2 + n, seconds=2) for n in range(19)]
    culprit = ScheduledFault(
        kind="reset_open", host="submit", peer="worker", when_running=True, seconds=3
    )
    faults.insert(11, culprit)
    plan = SCENARIOS["plain"].plan.changed(
        faults=faults, jobs=[Cluster(), Cluster(at=5, seconds=1)]
    )
    save_plan(plan, tmp_path / "twenty.toml")

    arguments = ["--times=2", "--shrink", "--labs=1", "--known-issues=none", "--out=out"]
    done = crosswind("replay", "twenty.toml", *arguments, cwd=tmp_path)

    assert done.returncode == 1
    assert "came in 2 of 2 replays" in done.stdout
    shrunk = load_plan(tmp_path / "out/shrunk.toml")
    assert (shrunk.faults, len(shrunk.jobs)) == ([culprit], 1)
    arguments = ["out/test_shrunk.py", "-k", "linux-x86_64", "--known-issues=none", "--out=again"]
    assert crosswind("run", *arguments, cwd=tmp_path).returncode == 1
    assert ran(tmp_path / "again")[0]["message"].startswith(D1)
