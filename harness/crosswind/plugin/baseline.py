"""`--baseline SOURCE`: runs the tests on another build first, and fails only on regressions."""

import subprocess
import sys
from collections.abc import Generator
from pathlib import Path

import pytest

from crosswind.model.results import EXIT_STATUS, EXIT_USAGE, RESULTS_FILE, load_run
from crosswind.report.compare import compare
from crosswind.report.compare_views import as_markdown, as_text
from crosswind.run.options import progress

FOLDER = "baseline"
COMPARISON_FILE = "comparison.md"


def run_baseline(config: pytest.Config, out: Path) -> None:
    """The session's own arguments, in a process of its own: pytest cannot run twice in one."""
    progress(f"running the baseline, {', '.join(config.option.baseline)}")
    own = ["--crosswind-as-baseline", f"--out={out / FOLDER}"]
    argv = [sys.executable, "-m", "pytest", *config.invocation_params.args, *own]
    with subprocess.Popen(argv, cwd=config.invocation_params.dir) as process:
        try:
            process.wait()
        except KeyboardInterrupt:
            process.terminate()
            process.wait()
            pytest.exit("crosswind: interrupted", EXIT_STATUS["incomplete"])
    if process.returncode == EXIT_USAGE or not (out / FOLDER / RESULTS_FILE).exists():
        refused = process.returncode in (EXIT_USAGE, pytest.ExitCode.USAGE_ERROR)
        status = EXIT_USAGE if refused else EXIT_STATUS["incomplete"]
        pytest.exit("crosswind: the baseline did not run", status)
    progress("running the candidate")


class BaselineJudge:
    """Has the last word on the exit status. Register it after the recorder."""

    def __init__(self, out: Path) -> None:
        self._out = out

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        yield
        if session.exitstatus == EXIT_USAGE or not (self._out / RESULTS_FILE).exists():
            return
        comparison = compare(load_run(self._out / FOLDER), load_run(self._out))
        (self._out / COMPARISON_FILE).write_text(as_markdown(comparison), encoding="utf-8")
        session.exitstatus = EXIT_STATUS[comparison.verdict]
        if terminal := session.config.pluginmanager.get_plugin("terminalreporter"):
            terminal.write(f"\nAgainst the baseline:\n{as_text(comparison)}")
