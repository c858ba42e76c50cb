"""Carries out a search's experiments, several at once, each as a run of its own."""

import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable, Generator, Sequence
from multiprocessing.connection import wait
from pathlib import Path

from crosswind.knockout.record import ExperimentRecord
from crosswind.knockout.search import Experiment, Search
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.results import RESULTS_FILE, BuildRecord, load_run
from crosswind.report.wording import first_line
from crosswind.run.recording import UNFINISHED

#: `crosswind run` with these arguments. It is called in a fork, which has no imports to pay for.
Runner = Callable[[Sequence[str]], int]


class _Running:
    def __init__(self, experiment: Experiment, run: Runner, options: Sequence[str]) -> None:
        self._experiment = experiment
        self._temporary = tempfile.TemporaryDirectory(prefix="crosswind-knockout-")
        self._folder = Path(self._temporary.name)
        arguments = [experiment.test, *options, "-n0", "--crosswind-brief", f"--out={self._folder}"]
        arguments += [f"--knock-out={each}" for each in sorted(experiment.functions)]
        self.process = multiprocessing.get_context("fork").Process(
            target=self._in_the_fork, args=(run, arguments)
        )
        self.process.start()

    def _in_the_fork(self, run: Runner, arguments: Sequence[str]) -> None:
        with (self._folder / "output").open("wb") as output:
            os.dup2(output.fileno(), sys.stdout.fileno())
            os.dup2(output.fileno(), sys.stderr.fileno())
        run(arguments)

    def record(self, build: BuildRecord) -> ExperimentRecord:
        test, functions = self._experiment
        if not (self._folder / RESULTS_FILE).exists():
            said = (self._folder / "output").read_text(errors="replace").strip()[-400:]
            raise HarnessError(f"{test} did not run: {said}")
        run = load_run(self._folder)
        if UNFINISHED in run.problems:
            raise HarnessError(f"{test} was interrupted")
        if build.sha256 not in (each.sha256 for each in run.builds):
            raise UsageError(f"{build.source} has changed since its reach was measured; start anew")
        messages = (each.message for each in run.results if each.outcome in ("failed", "error"))
        message = first_line(next(messages, ""))
        return ExperimentRecord(
            test=test, functions=sorted(functions), verdict=run.verdict, message=message
        )

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self._temporary.cleanup()


def experiments(
    search: Search, run: Runner, options: Sequence[str], build: BuildRecord, labs: int
) -> Generator[ExperimentRecord, None, None]:
    """Gives each as it ends, when the search has been told of it."""
    running: dict[Experiment, _Running] = {}
    try:
        while True:
            while len(running) < labs and (new := next(search.wanted(running), None)):
                running[new] = _Running(new, run, options)
            if not running:
                return
            ended = wait([each.process.sentinel for each in running.values()])
            experiment = next(e for e, each in running.items() if each.process.sentinel in ended)
            record = running[experiment].record(build)
            running.pop(experiment).close()
            search.note(experiment, record.verdict)
            yield record
    finally:
        for each in running.values():
            each.close()
