"""`crosswind run`: pytest, set up for the shipped suites wherever they are installed."""

import multiprocessing
import os
import re
from argparse import Namespace
from collections.abc import Sequence
from multiprocessing.connection import Connection

import pytest

from crosswind.model import shipped
from crosswind.model.results import EXIT_USAGE
from crosswind.plugin import hooks, scheduling
from crosswind.run.options import resolve

# The configuration of whatever project the user stands in must not reach the suites.
_ISOLATION = (f"--config-file={os.devnull}", f"--rootdir={shipped.ROOT}", "-p", "no:cacheprovider")
_MANNER = (
    *("--strict-markers", "--no-header", "--tb=short", "-q", "-rN"),
    *("-W", "ignore::pytest.PytestAssertRewriteWarning"),
)
_SERIAL = {"--pdb", "-s", "--collect-only", "--co"}
_OWN_WORKERS = re.compile(r"-n(\d+|auto|logical)?|--(numprocesses|tx)(=.*)?")


class _Census:
    def __init__(self, answer: Connection) -> None:
        self._answer = answer

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._answer.send(scheduling.workers_here(session.items))


def _collect(argv: Sequence[str], answer: Connection) -> None:
    # Whatever is wrong, the run itself will say.
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    pytest.main([*argv, "--collect-only", "-qq"], [_Census(answer)])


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


def run_pytest(arguments: Sequence[str]) -> int:
    common = ["-p", hooks.__name__, "--crosswind-run", *_ISOLATION, *_MANNER]
    parallel = [] if _SERIAL & {*arguments} else ["--dist=load", "--maxschedchunk=1"]
    if parallel and not any(map(_OWN_WORKERS.fullmatch, arguments)):
        parallel.append(f"-n{_workers([*common, *arguments])}")
    status = int(pytest.main([*common, *parallel, *arguments]))
    return EXIT_USAGE if status > pytest.ExitCode.INTERNAL_ERROR else status


def main(options: Namespace) -> int:
    # Bad input is one line, which it would not be once pytest had begun.
    resolve(options)
    return run_pytest(options.arguments)
