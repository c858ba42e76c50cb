"""The process that answers for a run: it prepares, keeps the record on disk, and ends the run."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

import filelock

from crosswind.builds.sources.debian import DEBIAN
from crosswind.condor.site_settings import notes, setting_records
from crosswind.lab.lab import Lab
from crosswind.lab.settings import Settings
from crosswind.lab.site_check import start_or_blame_site
from crosswind.model.errors import HarnessError, Violation
from crosswind.model.platforms import Target
from crosswind.model.results import EXIT_STATUS, EXIT_USAGE, Result, Run
from crosswind.model.topology import load_topology
from crosswind.report import trials
from crosswind.report.summary import summary
from crosswind.run import baseline
from crosswind.run.folder import claim_folder
from crosswind.run.options import Options, progress
from crosswind.run.recording import UNFINISHED, Recording
from crosswind.run.scope import Scope

#: Rewriting a large record after every test would take the CPU from the labs.
_SAVING_SHARE = 0.01


@dataclass(frozen=True)
class Ending:
    status: int
    lines: list[str]


class Controller:
    def __init__(self, options: Options, scope: Scope) -> None:
        self.recording = Recording(options, scope)
        self._options = options
        self._scope = scope
        self._next_save = 0.0
        self._claim: filelock.BaseFileLock | None = None

    def prepare(self, pytest_arguments: Sequence[str]) -> None:
        """Builds with progress in view. The tests that need what cannot be had will say so."""
        settings, supply = self._options.settings, self._options.settings.supply
        # A build of the user's own may prove to be bad input, which must leave --out untouched.
        with contextlib.suppress(HarnessError):
            supply.prepare({n for (n, _), s in supply.sources.items() if s not in DEBIAN.values()})
        self._claim = claim_folder(self._options.out)
        with contextlib.suppress(HarnessError):
            settings.prepare(["candidate"])
            _try_site_config(settings, self.recording)
            if self._scope.crosses and not self._scope.selection:
                settings.prepare_methods()
            if self._scope.profile in ("release", "nightly") and not self._scope.selection:
                # Tests that all waited for one image would then start their VMs together.
                settings.prepare_guests()
        if self._options.baseline:
            baseline.run_first(self._options, pytest_arguments)
        # Building roots and importing images happen once, and are no part of a run's time.
        self.recording.started = time.time()

    def note(self, results: list[Result]) -> None:
        self.recording.note(results)
        if time.monotonic() >= self._next_save:
            began = time.process_time()
            # The last save says what is wrong, if that is still so then.
            with contextlib.suppress(OSError):
                self._save(self.recording.run([UNFINISHED]))
            rest = (time.process_time() - began) / _SAVING_SHARE
            self._next_save = time.monotonic() + rest if rest > 1 else 0

    @property
    def is_wanted(self) -> bool:
        """False in a session of other tests, which is left to end as pytest ends it."""
        return self._options.asked or not self._scope.selection or not self.recording.is_empty

    def refusal(self, *, found_nothing: bool) -> Ending | None:
        recording, selection = self.recording, self._scope.selection
        mistake = recording.census.mistake
        if found_nothing and self.is_wanted and recording.is_empty and not recording.has_problems:
            none = f"no test matches `{selection}`" if selection else "no test was collected"
            mistake = mistake or none
        return Ending(EXIT_USAGE, [f"crosswind: {mistake}"]) if mistake else None

    def end(self, *, stopped: bool, failures_counted: int, with_trials: bool) -> Ending:
        from crosswind.report.views import write_views  # noqa: PLC0415 - slow to load

        run, out = self.recording.run([UNFINISHED] * stopped, failures_counted), self._options.out
        lines = [*trials.as_markdown(run).splitlines(), ""] if with_trials else []
        lines = ["", *lines, *summary(run), f"Results: {out}"]
        status = EXIT_STATUS[run.verdict]
        try:
            self._save(run)
            if not self._options.brief:
                lines += [f"crosswind: {lost}" for lost in write_views(run, out)]
            if self._options.baseline:
                verdict, comparison = baseline.judge(out)
                status, lines = EXIT_STATUS[verdict], [*lines, *comparison]
        except OSError as error:
            lines.append(f"crosswind: cannot write the results: {error}")
            status = status or EXIT_STATUS["incomplete"]
        return Ending(status, lines)

    def _save(self, run: Run) -> None:
        self._claim = self._claim or claim_folder(self._options.out)
        run.save(self._options.out)


def _try_site_config(settings: Settings, recording: Recording) -> None:
    """Bad configuration stops the run. What fails without it too is for the tests to report."""
    topology = load_topology("single")
    placements = settings.place(topology, Target(settings.supply.usual_platform))
    if settings.site_config.layers and not any(map(settings.lacks, placements)):
        with Lab(topology, placements, settings) as lab, contextlib.suppress(Violation):
            recording.site = settings.site_settings_by_role()
            for note in notes(settings.site_config, setting_records(recording.site)):
                progress(note)
            start_or_blame_site(lab)
