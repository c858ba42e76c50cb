"""A history, indexed for the invariants, and the breach that one of them reports."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from crosswind.chaos.plan import Blow
from crosswind.model.history import Event


@dataclass(frozen=True)
class Breach:
    #: The same for every occurrence of one kind of failure: no host, job or time is in it.
    signature: str
    text: str
    #: Seconds since the epoch.
    time: float

    def __str__(self) -> str:
        return f"{self.signature}: {self.text}"


@dataclass(frozen=True)
class Hit:
    """A fault that took effect, and when it was in force."""

    blow: Blow
    began: float
    ended: float
    hits: int

    def during(self, start: float, end: float) -> bool:
        return self.began <= end and self.ended >= start

    def ends(self, host: str, *daemons: str) -> bool:
        """Whether it cut the host's power or killed one of these daemons there."""
        blow = self.blow
        killed = blow.kind.startswith("kill") and blow.daemon in daemons
        return blow.victim == host and (killed or blow.kind == "power_off")

    def freezes(self, host: str, *daemons: str) -> bool:
        return self.blow.kind == "freeze" and self.blow.host == host and self.blow.daemon in daemons


@dataclass(frozen=True)
class Run:
    host: str
    started: float
    last_beat: float
    finished: bool


class Story:
    def __init__(self, history: Iterable[Event]) -> None:
        self._kinds: dict[str, list[Event]] = defaultdict(list)
        self._jobs: dict[tuple[str, str], list[Event]] = defaultdict(list)
        self.end = 0.0
        for event in sorted(history, key=lambda event: event.time):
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
        self.hits = [
            Hit(Blow(**each.detail["blow"]), each.detail["began"], each.time, each.detail["hits"])
            for each in self.of("blow")
            if each.detail["hits"]
        ]

    def of(self, kind: str, job: str | None = None) -> list[Event]:
        return self._kinds[kind] if job is None else self._jobs[job, kind]

    def events(self, job: str, *names: str) -> list[Event]:
        return [each for each in self.of("job", job) if each.detail["event"] in names]

    def runs(self, job: str) -> list[Run]:
        return [
            Run(each.host, each.time, each.detail["last_beat"], each.detail["finished"])
            for each in self.of("run", job)
        ]

    def hits_during(self, start: float, end: float) -> list[Hit]:
        return [hit for hit in self.hits if hit.during(start, end)]


def generalised(text: str) -> str:
    """A message without the addresses, names and numbers that differ from run to run."""
    text = re.sub(r"<[^>]*>|\S*@\S+|\S*\.lab\.test\S*|(?<![\w.])[./]*/\S+", "_", text)
    return " ".join(re.sub(r"\d+(\.\d+)*", "N", text).split())[:140]
