"""Tells apart the causes for which a job can be idle in a pool that has had its time."""

import contextlib
from collections.abc import Iterator

from crosswind.chaos.history import NUDGED
from crosswind.chaos.injection import pause
from crosswind.chaos.pool_invariants import Hosts
from crosswind.condor.events import EventKind
from crosswind.condor.jobs import Job
from crosswind.condor.node import JOB, Node
from crosswind.condor.submission import Submission
from crosswind.lab.lab import Lab
from crosswind.model.errors import ToolFailed
from crosswind.waiting.waits import allowed, stretched

_IDLE = 1
#: For how many seconds a job must have had no match, and how many it then gets to start in.
_UNMATCHED, _TO_START = 60, 60


def nudge(lab: Lab, hosts: Hosts) -> Iterator[None]:
    """A submission has the schedd rebuild its list of jobs. Notes each job that starts upon it.

    Only jobs that lost a match are noted: reports/findings/failed-claim-leaves-job-idle.md.
    """
    for node in lab.all("submit"):
        queue = hosts[node.name].get("queue", ())
        idle = [f"{ad['ClusterId']}.{ad['ProcId']}" for ad in queue if ad["JobStatus"] == _IDLE]
        left = [job for job in node.jobs if job.id in idle and _lost(node, job, lab.clock.time())]
        waiting = {job: _starts(job) for job in left}
        with contextlib.suppress(ToolFailed):
            if waiting:
                further = Submission(node, 0, lab.all("execute"), pinned=False)
                further.submit(1, JOB, [0, 0, 0], 0, {"requirements": False}, None)
        for _ in range(round(stretched(allowed(_TO_START)))):
            for job in [job for job, before in waiting.items() if _starts(job) > before]:
                del waiting[job]
                lab.note(NUDGED, node.name, f"{job} started after a submission", id=job.id)
            if waiting:
                yield from pause(lab.clock, 1)


def _starts(job: Job) -> int:
    return len(job.event_log(EventKind.Executing))


def _lost(node: Node, job: Job, now: float) -> bool:
    """It lost a match, and has long had no other."""
    losses = node.log("schedd", rf"^Match record .* {job.id}\) deleted")
    return bool(losses) and losses[-1].time < now - _UNMATCHED
