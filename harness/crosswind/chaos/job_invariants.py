"""What must hold of every job, whatever the faults. Pure functions of a history."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator

from crosswind.chaos.story import Breach, Hit, Run, Story, generalised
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


def none_lost(story: Story) -> Iterator[Breach]:
    """Every accepted job ends. One that is still queued is `pool_invariants.comes_to_rest`'s."""
    if story.rest is None:
        return
    for job, submit in story.jobs.items():
        drained = story.rest.detail["hosts"][submit].get("queue") == []
        if drained and not story.events(job, "Terminated"):
            signature = f"job lost after {_course(story, job, 0, story.end)}"
            yield Breach(signature, f"{job} left the queue without completing", story.end)


def each_ends_once(story: Story) -> Iterator[Breach]:
    for job, submit in story.jobs.items():
        endings = story.events(job, "Terminated")
        for first, second in itertools.pairwise(endings):
            # The event is logged before the queue is updated, so a crash between repeats it.
            hits = story.hits_during(first.time - 1, second.time)
            if not any(hit.ends(submit, "schedd", "shadow") for hit in hits):
                text = f"{job} terminated again {second.time - first.time:.1f} s later"
                yield Breach("job ended twice", text, second.time)
        if endings and not any(run.finished for run in story.runs(job)):
            text = f"{job} terminated, but no run reached its end: {endings[0].detail['text'][:80]}"
            yield Breach("job ended unfinished", text, endings[0].time)


def outputs_are_right(story: Story) -> Iterator[Breach]:
    for job in story.jobs:
        for output in story.of("output", job):
            if wrong := " and ".join(output.detail["wrong"]):
                ended = story.events(job, "Terminated")[-1].time
                text = f"{job} terminated after {_course(story, job, 0, ended - 0.001)}"
                if runs := story.runs(job):
                    text += "".join(_circumstances(story, output, runs[-1].last_beat, ended))
                yield Breach(f"wrong {wrong}", text, ended)


def _circumstances(story: Story, output: Event, exited: float, ended: float) -> Iterator[str]:
    """What tells one cause of wrong output from another."""
    if any(hit.blow.kind == "vacate" for hit in story.hits_during(exited, ended)):
        yield ", with a vacate between its exit and that"
    reconnects = story.events(output.detail["job"], "Reconnected")
    if output.detail.get("streams") and any(exited < each.time for each in reconnects):
        yield "; it streams, and exited before a reconnect"


def one_copy_at_a_time(story: Story) -> Iterator[Breach]:
    for job in story.jobs:
        for old, new in itertools.combinations(story.runs(job), 2):
            overlap = min(old.last_beat, new.last_beat) - new.started
            hits = story.hits_during(old.started, new.started + _OVERLAP)
            # Only its starter can end a job whose lease has run out.
            if overlap > _OVERLAP and not any(hit.freezes(old.host, "starter") for hit in hits):
                course = _course(story, job, old.started, new.started)
                text = f"{job} ran on {old.host} and on {new.host} at once for {overlap:.1f} s"
                yield Breach(f"two copies after {course}", text, new.started)


def no_needless_restart(story: Story) -> Iterator[Breach]:
    for job in story.jobs:
        for old, new in itertools.pairwise(story.runs(job)):
            if not _may_restart(story, job, old, new):
                state = "finished" if old.finished else "running"
                course = _course(story, job, old.started, new.started)
                hits = story.hits_during(old.started - _LEAD, new.started)
                near = [h.blow for h in hits if {h.blow.host, h.blow.peer} & {old.host}]
                text = (
                    f"{job} on {old.host} ran again; its log says "
                    f"`{_reason(story, job, old.started, new.started)}`; "
                    f"faults there: {', '.join(map(str, near)) or 'none'}"
                )
                signature = f"needless restart of a {state} job after {course}"
                yield Breach(signature, text, new.started)


def none_held(story: Story) -> Iterator[Breach]:
    """Every job of a plan is sound, and a fault of the network is no reason to hold (ACT-07)."""
    for job in story.jobs:
        for held in story.events(job, "Held")[:1]:
            said = held.detail["text"].removeprefix("Job was held. ")
            codes = re.search(r"Code -?\d+ Subcode -?\d+", said)
            signature = f"job held with {codes[0] if codes else generalised(said)}"
            yield Breach(signature, f"{job}: {said[:400]}", held.time)


def _may_restart(story: Story, job: str, old: Run, new: Run) -> bool:
    """A fault excuses a run only if it came before that run was given up, and costs only one."""
    submit = story.jobs[job]
    ends = [each.time for each in story.events(job, *_GIVING_UP)]
    given_up = min([new.started, *(time for time in ends if time > old.started)])
    requeued = max([0.0, *(time for time in ends if time <= old.started)])
    hits = story.hits_during(old.started - _LEAD, given_up)

    def costs_the_run(hit: Hit) -> bool:
        vacated = hit.blow.kind == "vacate" and hit.blow.host == old.host
        lost = hit.ends(old.host, "startd", "starter") or hit.ends(submit, "shadow")
        # From the starter's exit until the queue is updated, only the shadow knows the result.
        unrecorded = old.finished and hit.ends(submit, "schedd") and hit.began > old.last_beat - 2
        return (vacated or lost or unrecorded) and hit.began > requeued

    def parts_them(hit: Hit) -> bool:
        return bool({hit.blow.host, hit.blow.peer} & {submit, old.host})

    def spoils_output(hit: Hit) -> bool:
        blow = hit.blow
        on_link = {blow.host, blow.peer} == {submit, old.host}
        aimed = blow.command in ("", "FILETRANS_DOWNLOAD")
        return on_link and aimed and hit.hits >= _OUTPUT_TRIES and hit.ended > old.last_beat

    return (
        any(map(costs_the_run, hits))
        or (_lease_expired(story, job, old, given_up) and any(map(parts_them, hits)))
        or (old.finished and any(map(spoils_output, hits)))
    )


def _lease_expired(story: Story, job: str, run: Run, by: float) -> bool:
    """On either side. The execute side's remark may be about another of the host's jobs."""
    said = [(each.time, each.text) for each in story.of("remark") if each.host == run.host]
    said += [(each.time, each.detail["text"]) for each in story.events(job, "ReconnectFailed")]
    return any(run.started <= time <= by and re.search(LEASE_EXPIRED, text) for time, text in said)


def _telling(story: Story, job: str, start: float, end: float) -> list[Event]:
    events = story.of("job", job)
    return [e for e in events if start <= e.time <= end and e.detail["event"] not in _ROUTINE]


def _course(story: Story, job: str, start: float, end: float) -> str:
    """The kinds of event that a job met, each named once."""
    counts = Counter(each.detail["event"] for each in _telling(story, job, start, end))
    names = [f"{name} repeatedly" if count >= _OFTEN else name for name, count in counts.items()]
    return ", ".join(names) or "no event"


def _reason(story: Story, job: str, start: float, end: float) -> str:
    """What the last event said, without its tables of usage."""
    said = [each.detail["text"] for each in _telling(story, job, start, end)] or ["nothing"]
    return re.sub(r"\(\d\) CPU times.*Received By Job | Partitionable Resources.*", "", said[-1])[
        :300
    ]
