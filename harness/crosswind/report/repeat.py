"""The command that runs one test again, from the folder in which its run was made."""

import os
import re
import shlex
from pathlib import PurePath

from crosswind.model import shipped
from crosswind.model.results import Result, Run
from crosswind.model.test_ids import current_id


def repeat_command(run: Run, result: Result) -> str:
    options = run.options if result.options is None else result.options
    # pytest-repeat ends an id with the repetition's number and the count.
    if result.repeat_of and (count := re.search(r"-(\d+)\]$", result.test)):
        options = [*options, f"--count={count[1]}"]
    return shlex.join(["crosswind", "run", *options, *_selecting(current_id(result.test))])


def _selecting(test: str) -> list[str]:
    file, _, name = test.partition("::")
    # pytest would take these for an option, and for a file of arguments.
    here = "./" * test.startswith(("-", "@"))
    # An id inside Crosswind's own tree starts from its top, which only `suites` is looked for in.
    if not file.startswith(("suites/", "/")) and os.path.isfile(shipped.ROOT / file):  # noqa: PTH113 - never raises
        here = f"{shipped.ROOT}/"
    if "[" not in file:
        return [f"{here}{test}"]
    # pytest takes no path with a bracket, but finds the test from a folder above it.
    above = PurePath(f"{file.partition('[')[0]}x").parent
    words = [word for word in re.findall(r"[\w.+-]+", name) if word not in ("and", "or", "not")]
    return [f"{here}{above}", "-k", " and ".join(words)]
