"""Carries out one fault of a plan. Every wait is a `yield`, so that many share one thread."""

import contextlib
from collections.abc import Callable, Generator, Iterator

from crosswind.chaos.history import FAULT_OVER
from crosswind.chaos.schedule import ScheduledFault
from crosswind.faults.fault import Cue, Fault
from crosswind.faults.faults import Faults
from crosswind.lab.lab import Lab
from crosswind.model.errors import FaultMissed
from crosswind.waiting.clocks import Clock


class Injection:
    """It leaves an event in the history when it is over, whether or not it hit."""

    def __init__(self, fault: ScheduledFault, lab: Lab, running: Callable[[], int]) -> None:
        """`running` counts the jobs that are running."""
        self.fault = fault
        #: Whether it is still waiting for its moment, which may never come.
        self.waiting = True
        self._lab = lab
        self._clock = lab.clock
        self._faults = Faults(lab)
        self._running = running
        self._due = self._began = self._clock.time()

    def steps(self) -> Generator[None, None, None]:
        try:
            while not self._holds():
                yield
            spec = self.fault.build(self._lab.__getitem__)
            spec.lab = self._lab
            if (yield from self._aim(spec)):
                with contextlib.suppress(FaultMissed):
                    yield from self._hold(spec)
                self._faults.heal_all()
        finally:
            hits = sum(each.hits() for each in self._faults.applied)
            detail = {FAULT_OVER: self.fault.model_dump(exclude_defaults=True), "hits": hits}
            self._lab.note(
                FAULT_OVER, self.fault.host, str(self.fault), began=self._began, **detail
            )

    def _holds(self) -> bool:
        return not self.fault.when_running or bool(self._running())

    def _aim(self, spec: Fault) -> Generator[None, None, bool]:
        """Waits for the fault's moment, and says whether it came."""
        since, fault = self._clock.monotonic(), self.fault
        while True:
            self._began = self._clock.time()
            cue = Cue(
                self._due, self._clock.monotonic() - since, fault.nth, fault.seconds, self._holds()
            )
            if (moment := spec.aim(cue)) != "later":
                return moment == "now"
            yield

    def _hold(self, spec: Fault) -> Iterator[None]:
        in_force = self._faults.apply(spec)
        while True:
            looked = self._clock.time()
            unfinished, hit = in_force.advance(), in_force.hits() > 0
            if not unfinished and (hit or not self.fault.nth):
                break
            self.waiting = not hit
            if not hit:
                # The last moment at which it is known not to have hit.
                self._began = looked
            yield
        self.waiting = False
        if spec.lasts or self.fault.when_running:
            yield from pause(self._clock, self.fault.seconds)


def pause(clock: Clock, seconds: float) -> Iterator[None]:
    end = clock.monotonic() + seconds
    while clock.monotonic() < end:
        yield
