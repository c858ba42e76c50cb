"""A submitted job: its ad, its events, and the proof that it leaves of each run."""

import functools
import hashlib
import posixpath
import re
from dataclasses import dataclass
from typing import cast

from crosswind.condor.ads import COMPLETED, Ad, parse_ads
from crosswind.condor.events import ROUTINE, EventKind, JobEvent
from crosswind.condor.instance import Instance
from crosswind.condor.submission import Submission
from crosswind.model.errors import Violation
from crosswind.waiting.matchers import Matcher, at_least, count, has, satisfies
from crosswind.waiting.waits import PATIENCE, eventually

_ENDINGS = (EventKind.Terminated, EventKind.Aborted, EventKind.Held)


@dataclass(frozen=True)
class JobRun:
    """One start of the job's program, by its own heartbeat. Times are epoch seconds."""

    host: str
    started: float
    last_beat: float
    #: Whether it ran to its end.
    finished: bool


@dataclass(frozen=True)
class JobReport:
    """What a finished job said of itself. For a test's own program, what its events say."""

    #: How often its program started, on any host.
    starts: int
    host: str
    #: The machine type, and the account that it ran under, which only the usual job tells.
    machine: str
    user: str
    exit_code: int
    stdout: str


class Job:
    def __init__(self, submission: Submission, job_id: str) -> None:
        self.submission = submission
        #: "cluster.proc"
        self.id = job_id
        self._proc = job_id.partition(".")[2]
        #: Unique in the lab. The job's first argument.
        self.key = f"{submission.name}.{self._proc}"

    def __repr__(self) -> str:
        return f"job {self.id}"

    def ad(self) -> Ad | None:
        """From the queue, or else the history. None in the moment between the two."""
        submitter = self.submission.submitter
        ads = parse_ads(submitter.tool("condor_q", self.id, "-json")) or parse_ads(
            submitter.tool("condor_history", self.id, "-limit", 1, "-json")
        )
        return ads[0] if ads else None

    def event_log(self, *kinds: EventKind) -> list[JobEvent]:
        """Every event, or those of these kinds."""
        return [e for e in self.submission.events(self.id) if not kinds or e.kind in kinds]

    def events(self) -> list[EventKind]:
        """The job's course so far, without size and file transfer events."""
        return [event.kind for event in self.event_log() if event.kind not in ROUTINE]

    def runs(self) -> list[JobRun]:
        """Oldest first."""
        runs = []
        for place in self.submission.places:
            folder = f"{place.host.scratch}/jobs"
            for name in place.host.list_folder(folder):
                if name.startswith(f"{self.key}.run."):
                    words = place.host.read(f"{folder}/{name}").split()
                    if len(words) == 3:
                        began, beat = map(float, words[:2])
                        runs.append(JobRun(place.name, began, beat, words[2] == b"end"))
        return sorted(runs, key=lambda run: run.started)

    def stdout(self) -> str:
        """As the submit host has it now."""
        usual = self.submission.has_usual_output
        path = f"stdout.{self._proc}" if usual else _stdout_path(cast("Ad", eventually(self.ad)))
        return (self.submission.read(path) or b"").decode(errors="replace")

    def read(self, name: str) -> bytes | None:
        """A file that came back to the submit file's folder. None if it is not there."""
        return self.submission.read(name)

    def _await_events(self, wanted: Matcher, within: float) -> None:
        """A hold that the test's own submission explains ends the wait as an error."""
        __tracebackhide__ = True
        rule_out_slip = functools.cache(self.submission.rule_out_slip)

        def events() -> list[EventKind]:
            if _ending(seen := self.events()) == EventKind.Held:
                rule_out_slip()
            return seen

        eventually(events, wanted, within=within, what=f"events of {self}")

    def _host_of(self, executing: JobEvent) -> Instance:
        """A job of the local or scheduler universe runs on its submit host."""
        words = re.split(r"[^\w.-]+", executing.text)
        named = (each for each in self.submission.places if {each.fqdn, each.address} & {*words})
        return next(named, self.submission.submitter)

    def wait_until_running(self, *, starts: int = 1, within: float = PATIENCE) -> JobRun:
        """Until its program has started so many times, and the submit side knows it."""
        __tracebackhide__ = True
        known = satisfies(f"Executing {starts} time(s)", lambda events: _starts(events) >= starts)
        self._await_events(known, within)
        if not self.submission.runs_usual_job:
            last = self.event_log(EventKind.Executing)[-1]
            return JobRun(self._host_of(last).name, last.time, last.time, finished=False)
        return eventually(self.runs, count(at_least(starts)), within=within)[-1]

    def let_finish(self) -> None:
        """Tells the job to end, now or whenever it next runs."""
        for place in self.submission.places:
            place.host.write(f"{place.host.scratch}/jobs/{self.key}.finish", b"")

    def wait_until_ended(self, *, within: float = PATIENCE) -> JobEvent:
        """Until it has terminated. A hold or a removal fails the test."""
        __tracebackhide__ = True
        ended = satisfies("an ending", lambda events: _ending(events) is not None)
        self._await_events(ended, within)
        ending = self.event_log(*_ENDINGS)[-1]
        if ending.kind != EventKind.Terminated:
            raise Violation(f"{self} did not complete: {ending.text}; events {self.events()}")
        return ending

    def finish(self, *, within: float = PATIENCE) -> JobReport:
        """Lets the job end, and fetches its output if it was spooled.

        Of the usual job, it checks that its input arrived and its output came back whole.
        """
        __tracebackhide__ = True
        self.let_finish()
        ending = self.wait_until_ended(within=within)
        if not (status := re.search(r"return value (\d+)", ending.text)):
            raise Violation(f"{self} did not exit by itself: {ending.text[:200]}")
        if self.submission.spool:
            eventually(self.ad, has(JobStatus=COMPLETED), within=within)
            submitter, user = self.submission.submitter, self.submission.user
            submitter.tool("condor_transfer_data", self.id, user=user)
        if self.submission.runs_usual_job or self.runs():
            return self._checked_report(int(status[1]))
        if not (starts := self.event_log(EventKind.Executing)):
            raise Violation(f"{self} terminated, but never started: {self.events()}")
        host = self._host_of(starts[-1])
        machine = host.platform.machine
        return JobReport(len(starts), host.name, machine, "", int(status[1]), self.stdout())

    def _checked_report(self, exit_code: int) -> JobReport:
        __tracebackhide__ = True
        stdout = self.stdout()
        said = dict(re.findall(r"^(\w+)=(.*?)\r?\n", stdout, re.MULTILINE))
        if said.get("finished") != self.key:
            seen = repr(stdout[-200:])
            text = f"{self} terminated without its own whole output: {seen}"
            raise Violation(text, what=f"final output of {self}", seen=seen)
        returned = self.submission.read(f"output.{self.key}")
        if returned is None:
            raise Violation(f"{self} terminated, but its output file did not come back")
        if hashlib.sha256(returned).hexdigest() != self.submission.input_sha256:
            raise Violation(f"{self} copies its input to its output, but other bytes came back")
        runs = self.runs()
        ends = [run for run in runs if run.finished]
        if not ends:
            raise Violation(f"{self} terminated, but no run reached its end on its hosts: {runs}")
        machine, user = said.get("machine", ""), said.get("user", "")
        return JobReport(len(runs), ends[-1].host, machine, user, exit_code, stdout)


def _stdout_path(ad: Ad) -> str:
    """Spooling renames the file and its folder, and keeps what was submitted under SUBMIT_."""
    folder, remaps = (
        ad.get(f"SUBMIT_{name}") or ad.get(name) or "" for name in ("Iwd", "TransferOutputRemaps")
    )
    renamed = dict(re.findall(r"([^;=]+)=([^;]+)", remaps))
    return posixpath.join(folder, renamed.get(ad["Out"], ad["Out"]))


def _starts(events: list[EventKind]) -> int:
    return events.count(EventKind.Executing)


def _ending(events: list[EventKind]) -> EventKind | None:
    """A hold that has been released is no ending."""
    decisive = [kind for kind in events if kind in (*_ENDINGS, EventKind.Released)]
    return decisive[-1] if decisive and decisive[-1] in _ENDINGS else None
