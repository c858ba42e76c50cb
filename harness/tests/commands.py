"""Runs Crosswind as a user does: as a command, in a folder of their own."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

BIN = Path(sys.executable).parent
HEADER = "import pytest\nfrom crosswind.testing import *\n"
#: Keeps a test of the harness to one lab.
ON_X86_64 = ("-k", "linux-x86_64", "-n", "0")


@dataclass
class Ran:
    status: int
    stdout: str
    stderr: str
    out: Path

    @property
    def record(self):
        return record(self.out)

    def result(self, requirement, platform="linux-x86_64"):
        key = (requirement, platform)
        (found,) = [r for r in self.record["results"] if (r["requirement"], r["platform"]) == key]
        return found


def record(folder):
    return json.loads((folder / "results.json").read_text())


def ran(folder):
    return [each for each in record(folder)["results"] if each["outcome"] != "not-run"]


def environment(**more):
    # The outer session's own variables would make the inner one take itself for a worker.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    return inherited | {name: str(value) for name, value in more.items()}


def start(*argv, cwd, **variables):
    """Any program, with both of its streams in `stdout`."""
    argv, env = [str(each) for each in argv], environment(**variables)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(argv, cwd=cwd, env=env, text=True, check=False, **streams)
    print(done.stdout)
    return done


def crosswind(*arguments, cwd, **variables):
    return start(BIN / "crosswind", *arguments, cwd=cwd, **variables)


def command(folder, program, *arguments, **env):
    done = subprocess.run(
        [BIN / program, *map(str, arguments)],
        cwd=folder,
        env=environment(**env),
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    return Ran(done.returncode, done.stdout, done.stderr, folder / "out")


def write_suite(folder, body):
    (folder / "test_own.py").write_text(HEADER + textwrap.dedent(body))


def run_suite(folder, body, *arguments):
    write_suite(folder, body)
    return command(folder, "crosswind", "run", "test_own.py", "--out=out", *arguments)
