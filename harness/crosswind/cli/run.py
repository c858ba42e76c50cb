"""`crosswind run`: pytest, set up for the shipped suites wherever they are installed."""

import multiprocessing
import os
from argparse import Namespace
from collections.abc import Generator, Sequence
from multiprocessing.connection import Connection

import pytest

from crosswind.model import shipped
from crosswind.model.errors import HarnessError
from crosswind.model.results import EXIT_STATUS, EXIT_USAGE
from crosswind.plugin import hooks
from crosswind.plugin.fixtures import CASE, OPTIONS
from crosswind.plugin.gate import RECORDER
from crosswind.run.scheduling import workers_here

# The configuration of whatever project the user stands in must not reach the suites.
_ISOLATION = (f"--config-file={os.devnull}", f"--rootdir={shipped.ROOT}", "-p", "no:cacheprovider")
_MANNER = (
    *("--strict-markers", "--no-header", "--tb=short", "-q", "-rN"),
    *("-o", "console_output_style=classic", "-W", "ignore::pytest.PytestAssertRewriteWarning"),
)
_LISTING = {"--collect-only", "--co", "--markers", "--fixtures", "--fixtures-per-test"}


class _Count:
    def __init__(self, answer: Connection) -> None:
        self._answer = answer

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        cases = [item.stash[CASE] for item in session.items if CASE in item.stash]
        self._answer.send(workers_here(cases, session.config.stash[OPTIONS].settings.slowdown))


def _collect(argv: Sequence[str], answer: Connection) -> None:
    # Whatever is wrong, the run itself will say.
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    pytest.main([*argv, "--collect-only", "-qq"], [_Count(answer)])


def _workers(argv: Sequence[str]) -> int:
    """A worker costs seconds to start, so the selection is counted first, in a child process."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_collect, args=(argv, theirs), daemon=True)
    child.start()
    theirs.close()
    try:
        return int(ours.recv())
    except EOFError:
        return 0
    finally:
        child.kill()
        child.join()


class _Command:
    """Divides the work if pytest-xdist is there, and keeps the status that the record gave."""

    def __init__(self, argv: Sequence[str]) -> None:
        self.status: int | None = None
        self._argv = argv

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, object, object]:
        given = config.option
        serial = given.usepdb or given.trace or given.capture == "no" or _LISTING & {*self._argv}
        if hasattr(given, "numprocesses") and not serial:
            given.maxschedchunk = given.maxschedchunk or 1
            if given.tx and given.dist == "no":
                given.dist = "load"
            elif given.numprocesses is None and not given.tx:
                given.numprocesses = _workers(self._argv)
        return (yield)

    def pytest_unconfigure(self, config: pytest.Config) -> None:
        if (recorder := config.pluginmanager.get_plugin(RECORDER)) and recorder.ending:
            self.status = recorder.ending.status


def run_pytest(arguments: Sequence[str]) -> int:
    argv = ["-p", hooks.__name__, "--crosswind-run", *_ISOLATION, *_MANNER, *arguments]
    status = int(pytest.main(argv, [command := _Command(argv)]))
    if command.status is not None:
        return command.status
    if status in (EXIT_STATUS["pass"], EXIT_STATUS["fail"]) and not _LISTING & {*arguments}:
        raise HarnessError("pytest ended without a verdict; is something set in PYTEST_ADDOPTS?")
    return {1: EXIT_STATUS["incomplete"], 4: EXIT_USAGE, 5: EXIT_USAGE}.get(status, status)


def main(options: Namespace) -> int:
    return run_pytest(options.arguments)
