"""Runs the command as a user does, in a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

BIN = Path(sys.executable).parent


def start(*argv, cwd, **variables):
    # The outer session's own variables would make the inner one take itself for a worker.
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    env |= {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        [str(each) for each in argv],
        cwd=cwd,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    print(done.stdout)
    return done


def crosswind(*arguments, cwd, **variables):
    return start(BIN / "crosswind", *arguments, cwd=cwd, **variables)


def record(folder):
    return json.loads((folder / "results.json").read_text())


def ran(folder):
    return [each for each in record(folder)["results"] if each["outcome"] != "not-run"]
