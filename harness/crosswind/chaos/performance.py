"""Carries out a plan in a running lab: the faults and jobs, the healing, and the wait for rest."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from crosswind.chaos.blows import Strike
from crosswind.chaos.job_invariants import LEASE_EXPIRED
from crosswind.chaos.plan import Batch, Blow, Plan
from crosswind.chaos.pool_invariants import unrest
from crosswind.chaos.survey import slots_of, survey
from crosswind.chaos.workload import Workload
from crosswind.condor.node import Node
from crosswind.condor.redaction import redact
from crosswind.faults.faults import Faults
from crosswind.lab.lab import Lab
from crosswind.model.errors import HarnessError, ToolFailed
from crosswind.model.history import Event

_TICK = 0.2
_SAMPLE_INTERVAL = 15
_PROGRESS_INTERVAL = 20
#: Jobs do not wait for ever on faults whose moment does not come.
_LONGEST_HOLD = 90
#: Lines that explain a restart, or that tell one failure from another.
_REMARKS = rf"{LEASE_EXPIRED}|\bERROR \"|^File transfer failed"


@dataclass(frozen=True)
class Watch:
    """Whoever waits for a plan: it is told of progress, and may stop it from another thread."""

    progress: Callable[[str], None]
    stop: threading.Event


class Performance:
    """All that it learns goes into the lab's notes, and so into the history."""

    def __init__(self, lab: Lab, plan: Plan, watch: Watch) -> None:
        self._lab = lab
        self._plan = plan
        self._watch = watch
        self._faults = Faults(lab)
        self._background = ThreadPoolExecutor(max_workers=16)
        self._workload = Workload(lab, plan.lease, self._background)
        # Sorting is stable, so a fault is in place before the jobs of the same moment.
        steps: list[Batch | Blow] = [*plan.faults, *plan.jobs]
        self._agenda = deque(sorted(steps, key=lambda step: step.at))
        self._submitting: list[Iterator[None]] = []
        self._strikes: dict[Strike, Generator[None, None, None]] = {}
        self._start = self._disturbed = time.monotonic()

    def run(self) -> None:
        """However it ends, the notes hold what is known."""
        plan = self._plan
        self._lab.note("begin", "", plan.name, lease=plan.lease, bound=plan.bound)
        try:
            chores = [self._sample_slots(), self._show_progress()]
            for _ in self._await_rest():
                self._advance()
                for chore in chores:
                    next(chore)
                if self._watch.stop.wait(_TICK):
                    raise KeyboardInterrupt
        finally:
            for steps in self._strikes.values():
                steps.close()
            self._background.shutdown(wait=False, cancel_futures=True)
            self._note_findings()

    def _advance(self) -> None:
        while self._agenda and self._agenda[0].at <= time.monotonic() - self._start:
            step = self._agenda.popleft()
            if isinstance(step, Batch):
                self._submitting.append(self._workload.submit(step))
            else:
                strike = Strike(step, self._faults, self._workload.running, self._background)
                self._strikes[strike] = strike.steps()
        for strike, steps in list(self._strikes.items()):
            if not _goes_on(steps):
                del self._strikes[strike]
                self._disturbed = time.monotonic()
        self._submitting = [each for each in self._submitting if _goes_on(each)]
        if self._is_busy():
            self._disturbed = time.monotonic()
        pending = [*self._agenda, *(strike.blow for strike in self._strikes)]
        held = any(isinstance(step, Blow) and step.when_running for step in pending)
        if not held or time.monotonic() > self._disturbed + _LONGEST_HOLD:
            self._workload.let_finish()

    def _is_busy(self) -> bool:
        in_force = any(not strike.waiting for strike in self._strikes)
        return bool(self._agenda or self._submitting or in_force)

    def _await_rest(self) -> Iterator[None]:
        """Yields until the pool is at rest after the last fault, or has had its time."""
        next_survey, backlog = 0.0, 0
        while True:
            yield
            if self._is_busy():
                continue
            # A long queue on a slow machine is no defect, as long as it moves.
            if backlog != (backlog := len(self._workload.unended())):
                self._disturbed = time.monotonic()
            waited = time.monotonic() - self._disturbed
            late = waited > self._plan.bound
            self._workload.settle_unknown(drained=False)
            # Files are cheap to look at, and a survey is several processes.
            if late or (time.monotonic() > next_survey and self._seems_done(waited)):
                hosts = survey(self._lab)
                if late or not any(unrest(hosts)):
                    break
                next_survey = time.monotonic() + min(1.5 + waited / 10, 10)
        self._workload.settle_unknown(drained=True)
        self._lab.note("rest", "", "the last survey", hosts=hosts, waited=round(waited, 1))

    def _seems_done(self, waited: float) -> bool:
        if self._workload.unended():
            # A job that is lost leaves no event, so a quiet pool is asked now and then.
            return waited > 45 and int(waited) % 15 == 0
        return waited > 20 or not any(map(self._has_claim, self._lab.all("execute")))

    @staticmethod
    def _has_claim(node: Node) -> bool:
        return any(
            each.new.startswith(("Claimed", "Preempting")) for each in node.transitions()[-1:]
        )

    def _sample_slots(self) -> Iterator[None]:
        """One host at a time, and in the background, since a startd may be frozen."""
        while True:
            for node in self._lab.all("execute"):
                yield from _pause(_SAMPLE_INTERVAL)
                asked = self._background.submit(slots_of, node)
                while not asked.done():
                    yield
                with contextlib.suppress(ToolFailed, HarnessError):
                    self._lab.note("slots", node.name, "its slots", slots=asked.result())
            yield

    def _show_progress(self) -> Iterator[None]:
        while True:
            yield from _pause(_PROGRESS_INTERVAL)
            over = [note for note in self._lab.notes if note.kind == "blow"]
            hit = sum(note.detail["hits"] > 0 for note in over)
            accepted, unended = self._workload.accepted, len(self._workload.unended())
            self._watch.progress(
                f"{self._plan.name}, {time.monotonic() - self._start:.0f} s: "
                f"{len(over)} of {len(self._plan.faults)} faults over, {hit} hit; "
                f"{accepted - unended} of {accepted} jobs ended"
                + ("" if self._is_busy() else "; healed, waiting for the pool to come to rest")
            )

    def _note_findings(self) -> None:
        self._workload.note_outputs()
        for node in self._lab.nodes:
            for problem in node.problems():
                # The history has every transition, so that those can be judged offline.
                if "illegal transition" not in problem:
                    self._lab.note("exit", node.name, problem.removeprefix(f"{node}: "))
            for daemon in ("schedd", "shadow", "startd", "starter"):
                for line in node.log(daemon, _REMARKS):
                    text, detail = redact(line.text), {"daemon": daemon, "pid": line.pid}
                    self._lab.notes.append(Event(line.time, "remark", node.name, text, detail))


def _goes_on(steps: Iterator[None]) -> bool:
    return next(steps, False) is None


def _pause(seconds: float) -> Iterator[None]:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield
