"""Shows how many tests are done, and about how long the rest will take."""

import time
from collections import Counter
from collections.abc import Collection
from datetime import timedelta
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from crosswind.model.results import Result
from crosswind.report.tally import label
from crosswind.run.scheduling import expected_seconds

#: Between two lines in a log, which cannot redraw one.
_LOG_INTERVAL = 30


class Meter:
    def __init__(self, tests: Collection[str], stream: TextIO) -> None:
        """`tests` are those that will really run."""
        self._seconds = dict(zip(tests, expected_seconds(tests), strict=True))
        self._done: dict[str, str] = {}
        self._console = console = Console(file=stream)
        self._started = self._logged = time.monotonic()
        self._bar = Progress(
            BarColumn(bar_width=24),
            TextColumn("{task.description}", markup=False),
            console=console,
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not console.is_interactive,
        )
        self._task = self._bar.add_task(self._words(), total=len(tests))
        self._bar.start()

    def note(self, result: Result) -> None:
        if result.test not in self._seconds:
            return
        self._done[result.test] = outcome = label(result)
        self._bar.update(self._task, completed=len(self._done), description=self._words())
        if outcome in ("failed", "error"):
            self._console.out(f"{outcome}: {result.test}", highlight=False)
        last = len(self._done) == len(self._seconds)
        if self._console.is_interactive:
            self._bar.refresh()
        elif last or time.monotonic() > self._logged + _LOG_INTERVAL:
            self._logged = time.monotonic()
            self._console.out(self._words(), highlight=False)

    def stop(self) -> None:
        if self._console.is_interactive:
            self._bar.stop()

    def _words(self) -> str:
        counts = ", ".join(f"{n} {outcome}" for outcome, n in Counter(self._done.values()).items())
        words = f"{len(self._done)} of {len(self._seconds)} tests done"
        if counts:
            words += f" ({counts})"
        done = sum(self._seconds[test] for test in self._done)
        if 0 < len(self._done) < len(self._seconds):
            left = (time.monotonic() - self._started) * (sum(self._seconds.values()) / done - 1)
            words += f", about {timedelta(seconds=round(left))} left"
        return words
