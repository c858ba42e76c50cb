"""A history, indexed for the invariants, and the breach that one of them reports."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass

from crosswind.chaos.schedule import ScheduledFault
from crosswind.condor.redaction import redact
from crosswind.faults.fault import Effect
from crosswind.model.failures import Failure, FailureKind
from crosswind.model.history import Event

#: The stored name of the event that ends a fault of a plan, and of its key for that fault.
FAULT_OVER = "blow"
#: The event of an idle job that lost a match, and started once a further job was submitted.
NUDGED = "nudged"


@dataclass(frozen=True)
class Breach:
    #: The same for every occurrence of one kind of failure: no host, job or time is in it.
    signature: str
    text: str
    #: Seconds since the epoch.
    time: float
    #: The fields of a `Failure`, by which a known issue can name it.
    _: KW_ONLY
    kind: FailureKind = "breach"
    host: str = ""
    daemon: str = ""
    wanted: str = ""
    seen: str = ""
    stack: str = ""

    def __str__(self) -> str:
        return f"{self.signature}: {self.text}"

    def failure(self) -> Failure:
        text, seen, stack = map(redact, (str(self), self.seen, self.stack))
        return Failure(
            self.kind, text, self.host, self.daemon, self.signature, self.wanted, seen, stack
        )


@dataclass(frozen=True)
class Hit:
    """A fault that took effect, and when it was in force."""

    fault: ScheduledFault
    began: float
    ended: float
    hits: int

    def during(self, start: float, end: float) -> bool:
        return self.began <= end and self.ended >= start

    def does(self, effect: Effect, host: str, *daemons: str) -> bool:
        """Whether it had this effect on the whole host, or on one of these daemons there."""
        fault = self.fault
        # A master takes its daemons with it when it ends, but not when it stands still.
        reached = ("", *daemons, *["master"] * (effect == "ends"))
        return fault.spec.effect == effect and fault.victim == host and fault.daemon in reached


@dataclass(frozen=True)
class Execution:
    """One start of a job, as the job itself recorded it."""

    host: str
    started: float
    last_beat: float
    finished: bool


class History:
    """What an invariant judges."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._kinds: dict[str, list[Event]] = defaultdict(list)
        self._jobs: dict[tuple[str, str], list[Event]] = defaultdict(list)
        self.end = 0.0
        for event in sorted(events, key=lambda event: event.time):
            self._kinds[event.kind].append(event)
            self.end = event.time
            if "job" in event.detail:
                self._jobs[event.detail["job"], event.kind].append(event)
        (self.begin,) = self.of("begin")
        self.lease: float = self.begin.detail["lease"]
        #: The last survey. None if the run was interrupted before the pool had had its time.
        self.rest = next(iter(self.of("rest")), None)
        #: The submit host of every job that is known to have been queued.
        self.jobs = {job: e.host for e in self.of("submission") for job in e.detail["jobs"]}
        self._over = [
            Hit(ScheduledFault(**e.detail[FAULT_OVER]), e.detail["began"], e.time, e.detail["hits"])
            for e in self.of(FAULT_OVER)
        ]
        self.hits = [each for each in self._over if each.hits]

    def unproven(self) -> list[str]:
        """Why it would prove too little even without a breach."""
        # Histories from before this key was stored tell a seed's plan only by its name.
        drawn = self.begin.detail.get("drawn", self.begin.text.startswith("seed "))
        missed = [each.fault for each in self._over if not each.hits]
        relied_on = [each for each in missed if not (drawn or each.optional)]
        reasons = [f"{each} hit nothing" for each in relied_on]
        if missed and not self.hits and not reasons:
            reasons.append("no fault hit")
        if self.of("submission") and not self.jobs:
            reasons.append("no job was accepted")
        return reasons

    def of(self, kind: str, job: str | None = None) -> list[Event]:
        """The events of one kind, oldest first."""
        return self._kinds[kind] if job is None else self._jobs[job, kind]

    def events(self, job: str, *names: str) -> list[Event]:
        """Those of a job's event log that have one of these names, such as "Executing"."""
        return [each for each in self.of("job", job) if each.detail["event"] in names]

    def runs(self, job: str) -> list[Execution]:
        return [
            Execution(each.host, each.time, each.detail["last_beat"], each.detail["finished"])
            for each in self.of("run", job)
        ]

    def hits_during(self, start: float, end: float) -> list[Hit]:
        return [hit for hit in self.hits if hit.during(start, end)]


def generalised(text: str) -> str:
    """A message without the addresses, names and numbers that differ from run to run."""
    text = re.sub(r"<[^>]*>|\S*@\S+|\S*\.lab\.test\S*|(?<![\w.])[./]*/\S+", "_", text)
    return " ".join(re.sub(r"\d+(\.\d+)*", "N", text).split())[:140]
