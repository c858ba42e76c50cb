"""`--baseline SOURCE`: runs the tests on another build first, and fails only on regressions."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.results import EXIT_USAGE, RESULTS_FILE, Verdict, load_run
from crosswind.report.compare import compare
from crosswind.report.compare_views import as_markdown, as_text
from crosswind.run.options import Options, progress
from crosswind.system import programs

FOLDER = "baseline"
COMPARISON_FILE = "comparison.md"

_PYTEST_USAGE = 4


def run_apart(module: str, arguments: Sequence[str]) -> int:
    """In a process of its own, since pytest cannot run twice in one."""
    with programs.start([sys.executable, "-m", module, *arguments], env=os.environ) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            process.terminate()
            process.wait()
            raise


def run_first(options: Options, pytest_arguments: Sequence[str]) -> None:
    progress(f"running the baseline, {', '.join(options.baseline)}")
    folder = options.out / FOLDER
    ours = ["--crosswind-as-baseline", f"--out={folder}"]
    if any(each.startswith("--alluredir") for each in pytest_arguments):
        # Allure would show the baseline's tests as retries of the candidate's.
        ours.append("--alluredir=")
    status = run_apart("pytest", [*pytest_arguments, *ours])
    if status in (EXIT_USAGE, _PYTEST_USAGE):
        raise UsageError("the baseline did not run")
    if not (folder / RESULTS_FILE).exists():
        raise HarnessError("the baseline did not run")
    progress("running the candidate")


def judge(out: Path) -> tuple[Verdict, list[str]]:
    comparison = compare(load_run(out / FOLDER), load_run(out))
    (out / COMPARISON_FILE).write_text(as_markdown(comparison), encoding="utf-8")
    return comparison.verdict, ["", "Against the baseline:", *as_text(comparison).splitlines()]
