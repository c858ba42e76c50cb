"""Words that tell a recorded cause of a breach from any other, so that a known issue can name it.

Each function gives its words, or none. The page is in reports/findings.
"""

import re

from crosswind.chaos.history import NUDGED, Execution, History

_SHADOW_REUSED = r"^Shadow pid \d+ switching to job (\d+\.\d+)"
_UNSIGNALLED = r"\[(\d+\.\d+)\]: Error sending signal to starter"
_UNKNOWN_ID = "no daemon is currently registered with that id"
#: Finds the lines of daemons' logs that they need.
TELLING = f"{_SHADOW_REUSED}|{_UNSIGNALLED}|{_UNKNOWN_ID}"

#: How long a job may take from its shadow's start to its own.
_STARTING = 8
#: How long a schedd may keep a change to its queue unwritten.
_UNFLUSHED = 5
#: A few negotiation cycles.
_LATELY = 15


def _times_said(history: History, pattern: str, host: str, job: str) -> list[float]:
    """When a daemon of the host logged such a line with the job's id in it."""
    ids = {each.text.partition(":")[0].removeprefix("job ") for each in history.of("job", job)}
    return [
        each.time
        for each in history.of("remark")
        if each.host == host and (found := re.search(pattern, each.text)) and found[1] in ids
    ]


def forgotten(history: History, job: str, run: Execution) -> str:
    """crash-forgets-reused-shadow.md"""
    submit = history.jobs[job]
    for time in _times_said(history, _SHADOW_REUSED, submit, job):
        hits = history.hits_during(time, time + _UNFLUSHED)
        if abs(run.started - time) < _STARTING and any(
            hit.does("ends", submit, "schedd") for hit in hits
        ):
            return "; the schedd died just as a reused shadow began it"
    return ""


def unsignalled(history: History, job: str, run: Execution, until: float) -> str:
    """unsignalled-starter-killed.md"""
    for time in _times_said(history, _UNSIGNALLED, run.host, job):
        hits = history.hits_during(run.started - _STARTING, time)
        if run.started < time < until and any(
            (hit.fault.victim, hit.fault.daemon) == (run.host, "shared_port") for hit in hits
        ):
            return "; its startd could not signal the starter without the shared port daemon"
    return ""


def left_idle(history: History, unrest: str) -> str:
    """failed-claim-leaves-job-idle.md, or else stale-ccb-address.md"""
    if unrest in {f"job {each.detail['id']} of {each.host} is idle" for each in history.of(NUDGED)}:
        return "; it had lost a match, and started after a submission"
    end = history.rest.time if history.rest else history.end
    lately = (each for each in history.of("remark") if abs(end - each.time) < _LATELY)
    if any(_UNKNOWN_ID in e.text and unrest.endswith(f" of {e.host} is idle") for e in lately):
        return "; claims still fail on a CCB id that has been replaced"
    return ""
