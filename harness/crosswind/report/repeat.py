"""The command that runs one test again, from the folder in which its run was made."""

import re
import shlex
from pathlib import PurePath

from crosswind.model.results import Result, Run
from crosswind.model.test_ids import current_id


def repeat_command(run: Run, result: Result) -> str:
    # pytest-repeat ends an id with the repetition's number and the count.
    count = re.search(r"-(\d+)\]$", result.test) if result.repeat_of else None
    options = [*run.options, *([f"--count={count[1]}"] if count else [])]
    return shlex.join(["crosswind", "run", *options, *_selecting(current_id(result.test))])


def _selecting(test: str) -> list[str]:
    # pytest would take these for an option, and for a file of arguments.
    here = "./" * test.startswith(("-", "@"))
    file, _, name = test.partition("::")
    if "[" not in file:
        return [f"{here}{test}"]
    # pytest takes no path with a bracket, but finds the test from a folder above it.
    above = PurePath(f"{file.partition('[')[0]}x").parent
    words = [word for word in re.findall(r"[\w.+-]+", name) if word not in ("and", "or", "not")]
    return [f"{here}{above}", "-k", " and ".join(words)]
