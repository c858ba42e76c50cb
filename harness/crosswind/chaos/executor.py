"""Carries out a plan in a running lab: the faults and jobs, the healing, and the wait for rest."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from operator import attrgetter

from crosswind.chaos.circumstances import TELLING
from crosswind.chaos.history import FAULT_OVER
from crosswind.chaos.injection import Injection, pause
from crosswind.chaos.job_invariants import LEASE_EXPIRED
from crosswind.chaos.nudging import nudge
from crosswind.chaos.plan import Plan, Step
from crosswind.chaos.pool_invariants import unrest
from crosswind.chaos.schedule import ScheduledFault, ScheduledWorkload
from crosswind.chaos.seeded import is_drawn
from crosswind.chaos.submitter import Submitter
from crosswind.chaos.survey import slots_of, survey
from crosswind.chaos.workload import Cluster
from crosswind.condor.node import Node
from crosswind.condor.redaction import redact
from crosswind.lab.lab import Lab
from crosswind.model.errors import HarnessError, ToolFailed
from crosswind.model.history import Event
from crosswind.waiting.clocks import REAL
from crosswind.waiting.waits import allowed, stretched

_TICK = 0.2
_SAMPLE_INTERVAL = 15
_PROGRESS_INTERVAL = 20
#: Jobs do not wait for ever on faults whose moment does not come.
_LONGEST_HOLD = 90
#: Lines that explain a restart, or that tell one failure from another.
_REMARKS = rf"{LEASE_EXPIRED}|\bERROR \"|^File transfer failed|{TELLING}"


@dataclass(frozen=True)
class Watch:
    """Whoever waits for a plan: it is told of progress, and may stop it from another thread."""

    progress: Callable[[str], None]
    stop: threading.Event


class PlanExecutor:
    """All that it learns goes into the lab's notes, and so into the history."""

    def __init__(self, lab: Lab, plan: Plan, watch: Watch) -> None:
        self._lab = lab
        self._plan = plan
        self._watch = watch
        self._now = lab.clock.monotonic
        self._bound = stretched(allowed(plan.bound))
        self._background = ThreadPoolExecutor(max_workers=16)
        self._submitter = Submitter(lab, plan.lease, self._background)
        # Sorting is stable, so a fault is in place before the jobs of the same moment.
        steps: list[Step] = [*plan.faults, *plan.jobs, *plan.workloads]
        for entry in plan.workloads:
            clusters = entry.build(lab.__getitem__).clusters()
            steps += [each.model_copy(update={"at": entry.at + each.at}) for each in clusters]
        self._agenda: deque[Step] = deque(sorted(steps, key=attrgetter("at")))
        self._work: list[Iterator[None]] = []
        self._injections: dict[Injection, Generator[None, None, None]] = {}
        self._start = self._disturbed = self._now()

    def run(self) -> None:
        """However it ends, the notes hold what is known."""
        plan = self._plan
        terms = {"lease": plan.lease, "bound": plan.bound, "invariants": plan.invariants}
        self._lab.note("begin", "", plan.name, drawn=is_drawn(plan), **terms)
        try:
            chores = [self._sample_slots(), self._show_progress()]
            for _ in self._await_rest():
                self._advance()
                for chore in chores:
                    next(chore)
                self._lab.clock.rest(_TICK, up_to=1)
                if self._watch.stop.is_set():
                    raise KeyboardInterrupt
        finally:
            for steps in self._injections.values():
                steps.close()
            self._background.shutdown(wait=False, cancel_futures=True)
            self._note_findings()

    def _advance(self) -> None:
        while self._agenda and self._agenda[0].at <= self._now() - self._start:
            step = self._agenda.popleft()
            if isinstance(step, Cluster):
                self._work.append(self._submitter.submit(step))
            elif isinstance(step, ScheduledWorkload):
                self._work.append(self._run_workload(step))
            else:
                injection = Injection(step, self._lab, self._submitter.running)
                self._injections[injection] = injection.steps()
        for injection, steps in list(self._injections.items()):
            if not _goes_on(steps):
                del self._injections[injection]
                self._disturbed = self._now()
        self._work = [each for each in self._work if _goes_on(each)]
        if self._is_busy():
            self._disturbed = self._now()
        pending = [*self._agenda, *(injection.fault for injection in self._injections)]
        held = any(isinstance(step, ScheduledFault) and step.when_running for step in pending)
        if not held or self._now() > self._disturbed + _LONGEST_HOLD:
            self._submitter.let_finish()

    def _run_workload(self, entry: ScheduledWorkload) -> Iterator[None]:
        running = self._background.submit(entry.build(self._lab.__getitem__).run, self._lab)
        ends = [fault.at + fault.seconds for fault in self._plan.faults]
        last = max([entry.at, *ends, *(cluster.at for cluster in self._plan.jobs)])
        while not running.done():
            if self._now() - self._start > last + self._bound:
                raise HarnessError(f"the workload {entry.kind} outlasted the plan's `bound`")
            yield
        running.result()

    def _is_busy(self) -> bool:
        in_force = any(not injection.waiting for injection in self._injections)
        return bool(self._agenda or self._work or in_force)

    def _await_rest(self) -> Iterator[None]:
        """Yields until the pool is at rest after the last fault, or has had its time."""
        next_survey, backlog = 0.0, 0
        while True:
            yield
            if self._is_busy():
                continue
            # A long queue on a slow machine is no defect, as long as it moves.
            if backlog != (backlog := len(self._submitter.unended())):
                self._disturbed = self._now()
            waited = self._now() - self._disturbed
            late = waited > self._bound
            self._submitter.settle_unknown(drained=False)
            # Files are cheap to look at, and a survey is several processes.
            if late or (self._now() > next_survey and self._seems_done(waited)):
                hosts = survey(self._lab)
                if late or not any(unrest(hosts)):
                    break
                next_survey = self._now() + min(1.5 + waited / 10, 10)
        self._submitter.settle_unknown(drained=True)
        self._lab.note("rest", "", "the last survey", hosts=hosts, waited=round(waited, 1))
        yield from nudge(self._lab, hosts)

    def _seems_done(self, waited: float) -> bool:
        if self._submitter.unended():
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
                yield from pause(self._lab.clock, _SAMPLE_INTERVAL)
                asked = self._background.submit(slots_of, node)
                while not asked.done():
                    yield
                with contextlib.suppress(ToolFailed, HarnessError):
                    self._lab.note("slots", node.name, "its slots", slots=asked.result())
            yield

    def _show_progress(self) -> Iterator[None]:
        while True:
            yield from pause(REAL, _PROGRESS_INTERVAL)
            over = [note for note in self._lab.notes if note.kind == FAULT_OVER]
            hit = sum(note.detail["hits"] > 0 for note in over)
            accepted, unended = self._submitter.accepted, len(self._submitter.unended())
            self._watch.progress(
                f"{self._plan.name}, {self._now() - self._start:.0f} s: "
                f"{len(over)} of {len(self._plan.faults)} faults over, {hit} hit; "
                f"{accepted - unended} of {accepted} jobs ended"
                + ("" if self._is_busy() else "; healed, waiting for the pool to come to rest")
            )

    def _note_findings(self) -> None:
        self._submitter.note_outputs()
        for node in self._lab.nodes:
            # The history has every transition, so that those can be judged offline.
            for each in (each for each in node.failures() if each.kind != "transition"):
                fields = {"failure": each.kind, "daemon": each.daemon, "seen": each.seen}
                # Each log's word of one death has a signature of its own.
                for text in each.text.removeprefix(f"{node}: ").split(f"; {node}: "):
                    self._lab.note("exit", node.name, text, stack=each.stack, **fields)
            for daemon in ("collector", "negotiator", "schedd", "shadow", "startd", "starter"):
                for line in node.log(daemon, _REMARKS):
                    text, detail = redact(line.text), {"daemon": daemon, "pid": line.pid}
                    self._lab.notes.append(Event(line.time, "remark", node.name, text, detail))


def _goes_on(steps: Iterator[None]) -> bool:
    return next(steps, False) is None
