"""Submits a plan's jobs and notes what became of them."""

import hashlib
import itertools
from collections.abc import Iterator
from concurrent.futures import Executor

from crosswind.chaos.workload import Cluster
from crosswind.condor.events import EventKind, parse_events
from crosswind.condor.jobs import Job
from crosswind.condor.node import JOB
from crosswind.condor.submission import BadSubmission, Submission
from crosswind.lab.lab import Lab
from crosswind.model.errors import HarnessError, ToolFailed

_ENDINGS = (EventKind.Terminated, EventKind.Aborted, EventKind.Held)


class Submitter:
    def __init__(self, lab: Lab, lease: int, background: Executor) -> None:
        self._lab = lab
        self._lease = lease
        self._background = background
        self._clusters: dict[Submission, Cluster] = {}
        #: Submissions that were interrupted, so that their jobs may or may not exist.
        self._unknown: list[Submission] = []
        self._unended: list[Job] = []
        self._waiting: list[Job] = []
        self.accepted = 0

    def submit(self, cluster: Cluster) -> Iterator[None]:
        """Yields while `condor_submit` runs, which a fault may make slow."""
        node = self._lab[cluster.host]
        places = [self._lab[name] for name in cluster.on] or self._lab.all("execute")
        submission = Submission(node, len(self._clusters) + 1, places, pinned=bool(cluster.on))
        self._clusters[submission] = cluster
        self._unknown.append(submission)
        self._note(submission, "unknown", [])
        seconds = -1 if cluster.seconds is None else cluster.seconds
        settings = [seconds, cluster.exit_code, int(cluster.chatty)]
        commands = {"job_lease_duration": self._lease, **cluster.commands}
        asked = self._background.submit(
            submission.submit, cluster.count, JOB, settings, cluster.input_bytes, commands, None
        )
        while not asked.done():
            yield
        try:
            self._adopt(submission, asked.result())
        except BadSubmission:
            raise
        except (ToolFailed, HarnessError) as error:
            # A tool that a power cut kills looks like a broken transport.
            self._note(submission, "unknown", [], error=str(error))

    def _adopt(self, submission: Submission, ids: list[str]) -> None:
        jobs = [Job(submission, each) for each in ids]
        self._unknown.remove(submission)
        self._lab[submission.submitter.name].jobs += jobs
        self._unended += jobs
        if self._clusters[submission].seconds is None:
            self._waiting.append(jobs[-1])
            for job in jobs[:-1]:
                job.let_finish()
        self.accepted += len(jobs)
        self._note(submission, "accepted", [job.key for job in jobs])

    def _note(self, submission: Submission, outcome: str, jobs: list[str], **more: str) -> None:
        text = f"submission {submission.name}: {outcome}"
        detail = {"submission": submission.name, "outcome": outcome, "jobs": jobs, **more}
        self._lab.note("submission", submission.submitter.name, text, **detail)

    def settle_unknown(self, *, drained: bool) -> None:
        """A cluster is queued whole or not at all, so one event shows that all its jobs exist."""
        for submission in list(self._unknown):
            log = (submission.read("events") or b"").decode(errors="replace")
            if events := parse_events(log):
                cluster, count = events[0].job.partition(".")[0], self._clusters[submission].count
                self._adopt(submission, [f"{cluster}.{proc}" for proc in range(count)])
            elif drained:
                self._unknown.remove(submission)
                self._note(submission, "refused", [])

    def unended(self) -> list[Job]:
        self._unended = [job for job in self._unended if not job.event_log(*_ENDINGS)]
        return self._unended

    def running(self) -> int:
        """How many jobs both sides know to be running."""
        known = (EventKind.Executing, EventKind.Reconnected)
        return sum(
            any(kind in known for kind in job.events()[-1:]) and bool(job.runs())
            for job in self.unended()
        )

    def let_finish(self) -> None:
        """Ends the jobs that have no length of their own."""
        while self._waiting:
            self._waiting.pop().let_finish()

    def note_outputs(self) -> None:
        for node in self._lab.all("submit"):
            for job in node.jobs:
                if job.submission in self._clusters and (
                    endings := job.event_log(EventKind.Terminated)
                ):
                    streams = bool(self._clusters[job.submission].commands.get("stream_output"))
                    found = {"wrong": self._wrong(job, endings[-1].text), "streams": streams}
                    self._lab.note("output", node.name, f"{job}'s output", job=job.key, **found)

    def _wrong(self, job: Job, ending: str) -> list[str]:
        returned = job.submission.read(f"output.{job.key}")
        digest = None if returned is None else hashlib.sha256(returned).hexdigest()
        lines = job.stdout().splitlines()
        right = {
            "exit code": f"(return value {self._clusters[job.submission].exit_code})" in ending,
            "standard output": lines[-1:] == [f"finished={job.key}"],
            "count of a line of output": all(a != b for a, b in itertools.pairwise(lines)),
            "output file": digest == job.submission.input_sha256,
        }
        return [what for what, is_right in right.items() if not is_right]
