"""Each mutant fails its suite, in a test that the same build passes without the mutation."""

import json
import os
import subprocess

import pytest

from crosswind.model import shipped

from ..commands import BIN, environment
from .catalogue import MUTANTS

WHOLE_SUITE = bool(os.environ.get("MUTANTS_WHOLE_SUITE"))


def run(out, package, *arguments):
    """The exit status, the rows that bear on the verdict, and what the run printed."""
    builds = [f"--build={package}", "--build=previous=debian:trixie"]
    argv = [BIN / "crosswind", "run", *builds, f"--out={out}", "-n0", *arguments]
    done = subprocess.run(argv, env=environment(), capture_output=True, text=True, check=False)
    said = done.stdout + done.stderr
    assert (out / "results.json").exists(), said
    rows = json.loads((out / "results.json").read_text())["results"]
    return done.returncode, [row for row in rows if row["required"]], said


@pytest.mark.slow
@pytest.mark.parametrize("mutant", MUTANTS, ids=str)
def test_mutant_is_caught(mutant, mutable_package, tmp_path):
    config = tmp_path / "mutant.conf"
    config.write_text(f"{mutant.config}\n")
    words = "linux-x86_64" if WHOLE_SUITE else f"linux-x86_64 and {mutant.requirement}"
    selection = [shipped.SUITES / mutant.suite, "-k", words, *([] if WHOLE_SUITE else ["-x"])]

    status, rows, said = run(tmp_path / "mutant", mutable_package, f"--config={config}", *selection)

    failed = [row for row in rows if row["outcome"] == "failed"]
    catches = [row for row in failed if row["requirement"] == mutant.requirement]
    assert (status, bool(catches)) == (1, True), f"not caught:\n{said}"
    print(f"{mutant}: {catches[0]['test']}: {catches[0]['message']}")

    tests = {shipped.ROOT / row["test"] for row in failed}
    status, rows, said = run(tmp_path / "control", mutable_package, *sorted(tests))

    outcomes = {row["outcome"] for row in rows}
    assert (status, outcomes) == (0, {"passed"}), f"the control is not green:\n{said}"
