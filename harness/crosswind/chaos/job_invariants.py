"""What must hold of every job, whatever the faults. Pure functions of a history."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator

from crosswind.chaos.circumstances import forgotten, unsignalled
from crosswind.chaos.history import Breach, Execution, History, Hit, generalised
from crosswind.model.history import Event

#: Finds the lines and events that tell of it.
LEASE_EXPIRED = r"(?i:lease.*expired|expired.*lease)"

#: A start is under way for some seconds before its first heartbeat.
_LEAD = 8
_GIVING_UP = ("Evicted", "ShadowException", "ReconnectFailed")
#: Two heartbeats this close may be one copy's last and the next one's first.
_OVERLAP = 0.5
_ROUTINE = ("ImageSize", "FileTransfer", "Other", "Submitted", "Executing")
_OFTEN = 4
#: The starter gives up on a job's output after so many tries (ACT-09).
_OUTPUT_TRIES = 5


def none_lost(history: History) -> Iterator[Breach]:
    """Every accepted job ends. One that is still queued is `pool_invariants.comes_to_rest`'s."""
    if history.rest is None:
        return
    for job, submit in history.jobs.items():
        drained = history.rest.detail["hosts"][submit].get("queue") == []
        if drained and not history.events(job, "Terminated"):
            signature = f"job lost after {_course(history, job, 0, history.end)}"
            text = f"{job} left the queue without completing"
            yield Breach(signature, text, history.end, host=submit)


def each_ends_once(history: History) -> Iterator[Breach]:
    for job, submit in history.jobs.items():
        endings = history.events(job, "Terminated")
        for first, second in itertools.pairwise(endings):
            # The event is logged before the queue is updated, so a crash between repeats it.
            hits = history.hits_during(first.time - 1, second.time)
            if not any(hit.does("ends", submit, "schedd", "shadow") for hit in hits):
                text = f"{job} terminated again {second.time - first.time:.1f} s later"
                yield Breach("job ended twice", text, second.time, host=submit)
        if endings and not any(run.finished for run in history.runs(job)):
            text = f"{job} terminated, but no run reached its end: {endings[0].detail['text'][:80]}"
            yield Breach("job ended unfinished", text, endings[0].time, host=submit)


def outputs_are_right(history: History) -> Iterator[Breach]:
    for job in history.jobs:
        for output in history.of("output", job):
            if wrong := " and ".join(output.detail["wrong"]):
                ended = history.events(job, "Terminated")[-1].time
                text = f"{job} terminated after {_course(history, job, 0, ended - 0.001)}"
                if runs := history.runs(job):
                    text += "".join(_circumstances(history, output, runs[-1].last_beat, ended))
                yield Breach(f"wrong {wrong}", text, ended, host=output.host)


def _circumstances(history: History, output: Event, exited: float, ended: float) -> Iterator[str]:
    """What tells one cause of wrong output from another."""
    if any(hit.fault.spec.effect == "vacates" for hit in history.hits_during(exited, ended)):
        yield ", with a vacate between its exit and that"
    reconnects = history.events(output.detail["job"], "Reconnected")
    if output.detail.get("streams") and any(exited < each.time for each in reconnects):
        yield "; it streams, and exited before a reconnect"


def one_copy_at_a_time(history: History) -> Iterator[Breach]:
    for job in history.jobs:
        for old, new in itertools.combinations(history.runs(job), 2):
            overlap = min(old.last_beat, new.last_beat) - new.started
            hits = history.hits_during(old.started, new.started + _OVERLAP)
            # Only its starter can end a job whose lease has run out.
            if overlap > _OVERLAP and not any(
                hit.does("freezes", old.host, "starter") for hit in hits
            ):
                course = _course(history, job, old.started, new.started)
                text = f"{job} ran on {old.host} and on {new.host} at once for {overlap:.1f} s"
                text += forgotten(history, job, old)
                yield Breach(f"two copies after {course}", text, new.started, host=old.host)


def no_needless_restart(history: History) -> Iterator[Breach]:
    for job in history.jobs:
        for old, new in itertools.pairwise(history.runs(job)):
            if not _may_restart(history, job, old, new):
                state = "finished" if old.finished else "running"
                course = _course(history, job, old.started, new.started)
                hits = history.hits_during(old.started - _LEAD, new.started)
                near = [h.fault for h in hits if {h.fault.host, h.fault.peer} & {old.host}]
                reason = _reason(history, job, old.started, new.started)
                text = (
                    f"{job} on {old.host} ran again; its log says `{reason}`; "
                    f"faults there: {', '.join(map(str, near)) or 'none'}"
                    + forgotten(history, job, old)
                    + unsignalled(history, job, old, new.started)
                )
                signature = f"needless restart of a {state} job after {course}"
                yield Breach(signature, text, new.started, host=old.host, seen=reason)


def none_held(history: History) -> Iterator[Breach]:
    """Every job of a plan is sound, and a fault of the network is no reason to hold (ACT-07)."""
    for job in history.jobs:
        for held in history.events(job, "Held")[:1]:
            hits = history.hits_during(held.time - _LEAD, held.time)
            if any(hit.fault.spec.effect == "fills" for hit in hits):
                continue
            said = held.detail["text"].removeprefix("Job was held. ")
            codes = re.search(r"Code -?\d+ Subcode -?\d+", said)
            signature = f"job held with {codes[0] if codes else generalised(said)}"
            said = said[:400]
            yield Breach(signature, f"{job}: {said}", held.time, host=held.host, seen=said)


def _may_restart(history: History, job: str, old: Execution, new: Execution) -> bool:
    """A fault excuses a run only if it came before that run was given up, and costs only one."""
    submit = history.jobs[job]
    ends = [each.time for each in history.events(job, *_GIVING_UP)]
    given_up = min([new.started, *(time for time in ends if time > old.started)])
    requeued = max([0.0, *(time for time in ends if time <= old.started)])
    # A frozen startd holds a start up for longer, after the job's input has come.
    sent = [e.time for e in history.events(job, "FileTransfer") if requeued < e.time < old.started]
    hits = history.hits_during(min([old.started - _LEAD, *sent[-1:]]), given_up)

    def costs_the_run(hit: Hit) -> bool:
        vacated = hit.does("vacates", old.host)
        lost = hit.does("ends", old.host, "startd", "starter") or hit.does("ends", submit, "shadow")
        # From the starter's exit until the queue is updated, only the shadow knows the result.
        unrecorded = (
            old.finished and hit.does("ends", submit, "schedd") and hit.began > old.last_beat - 2
        )
        no_room = hit.does("fills", old.host) or hit.does("fills", submit)
        return (vacated or lost or unrecorded or no_room) and hit.began > requeued

    def parts_them(hit: Hit) -> bool:
        return bool({hit.fault.host, hit.fault.peer} & {submit, old.host})

    def spoils_output(hit: Hit) -> bool:
        fault = hit.fault
        on_link = {fault.host, fault.peer} == {submit, old.host}
        aimed = fault.command in ("", "FILETRANS_DOWNLOAD")
        return on_link and aimed and hit.hits >= _OUTPUT_TRIES and hit.ended > old.last_beat

    return (
        any(map(costs_the_run, hits))
        or (_lease_expired(history, job, old, given_up) and any(map(parts_them, hits)))
        or (old.finished and any(map(spoils_output, hits)))
    )


def _lease_expired(history: History, job: str, run: Execution, by: float) -> bool:
    """On either side. The execute side's remark may be about another of the host's jobs."""
    said = [(each.time, each.text) for each in history.of("remark") if each.host == run.host]
    said += [(each.time, each.detail["text"]) for each in history.events(job, "ReconnectFailed")]
    return any(run.started <= time <= by and re.search(LEASE_EXPIRED, text) for time, text in said)


def _telling(history: History, job: str, start: float, end: float) -> list[Event]:
    events = history.of("job", job)
    return [e for e in events if start <= e.time <= end and e.detail["event"] not in _ROUTINE]


def _course(history: History, job: str, start: float, end: float) -> str:
    """The kinds of event that a job met, each named once."""
    counts = Counter(each.detail["event"] for each in _telling(history, job, start, end))
    names = [f"{name} repeatedly" if count >= _OFTEN else name for name, count in counts.items()]
    return ", ".join(names) or "no event"


def _reason(history: History, job: str, start: float, end: float) -> str:
    """What the last event said, without its tables of usage."""
    said = [each.detail["text"] for each in _telling(history, job, start, end)] or ["nothing"]
    return re.sub(r"\(\d\) CPU times.*Received By Job | Partitionable Resources.*", "", said[-1])[
        :300
    ]
