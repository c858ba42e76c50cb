"""What must hold of slots, daemons and ads. Pure functions of a history."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from crosswind.chaos.story import Breach, Story, generalised
from crosswind.condor.config import LABEL
from crosswind.condor.transitions import Transition
from crosswind.model.history import Event

#: A startd acts on a lease only between its blocking calls, which take up to 20 s each.
_LEASE_SLACK = 45
_STATUS = {1: "idle", 2: "running", 3: "removed", 4: "completed", 5: "held", 6: "transferring"}

Hosts = Mapping[str, Mapping[str, Any]]


def idle_claims_expire(story: Story) -> Iterator[Breach]:
    """The tap cannot tell claims apart, so any answered keep-alive renews all of a host's."""
    slots: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in story.of("slot"):
        slots[event.host, event.detail["slot"]].append(event)
    for (host, slot), events in slots.items():
        renewals = [
            each.time
            for each in story.of("connection")
            if each.host == host and each.detail["name"] == "ALIVE" and each.detail["received"]
        ]
        for event, left in zip(events, [*(e.time for e in events[1:]), story.end], strict=True):
            if event.detail["new"] != "Claimed/Idle":
                continue
            hits = story.hits_during(event.time, left)
            end = min([left, *(hit.began for hit in hits if hit.ends(host, "startd"))])
            thaws = [hit.ended for hit in hits if hit.freezes(host, "startd")]
            marks = sorted(
                [event.time, end, *(t for t in renewals + thaws if event.time < t < end)]
            )
            since, until = max(itertools.pairwise(marks), key=lambda gap: gap[1] - gap[0])
            frozen = sum(hit.ended - hit.began for hit in hits if hit.freezes(host, "startd"))
            if since >= event.time and until - since - frozen > story.lease + _LEASE_SLACK:
                text = (
                    f"{slot}@{host} stayed Claimed/Idle for {until - since:.0f} s "
                    f"without a keep-alive, on a lease of {story.lease:g} s"
                )
                yield Breach("idle claim outlived its lease", text, until)


def resources_add_up(story: Story) -> Iterator[Breach]:
    samples = [(each.time, each.host, each.detail["slots"]) for each in story.of("slots")]
    if story.rest:
        hosts = story.rest.detail["hosts"].items()
        samples += [(story.end, host, facts.get("slots", [])) for host, facts in hosts]
    for time, host, slots in samples:
        for parent in (slot for slot in slots if slot["SlotType"] == "Partitionable"):
            stem = parent["Name"].partition("@")[0]
            family = [parent, *(slot for slot in slots if slot["Name"].startswith(f"{stem}_"))]
            for resource in ("Cpus", "Memory"):
                whole, parts = parent[f"TotalSlot{resource}"], [s[resource] for s in family]
                if sum(parts) != whole:
                    text = f"{stem}@{host} has {whole}, but it and its children hold {parts}"
                    yield Breach(f"{resource} of a partitionable slot do not add up", text, time)


def transitions_are_legal(story: Story) -> Iterator[Breach]:
    for event in story.of("slot"):
        step = Transition(event.time, *(event.detail[key] for key in ("slot", "old", "new")))
        if not step.is_legal:
            signature = f"illegal transition {step.old} -> {step.new}"
            yield Breach(signature, f"{step.slot}@{event.host}", event.time)


def no_unplanned_exit(story: Story) -> Iterator[Breach]:
    for event in story.of("exit"):
        pid = re.search(r"pid (\d+)", event.text)
        said = [
            each.text[each.text.index('ERROR "') :]
            for each in story.of("remark")
            if each.host == event.host
            and 'ERROR "' in each.text
            and f" {each.detail['daemon']} " in event.text
            and (not pid or each.detail.get("pid") == int(pid[1]))
        ]
        why = f" ({generalised(said[-1])})" if said else ""
        text = f"on {event.host}, {event.text}" + (f": {said[-1]}" if said else "")
        yield Breach(f"unplanned exit: {generalised(event.text)}{why}", text, event.time)
    # A starter may give up on a job by design, but not with a failed assertion.
    for each in story.of("remark"):
        if each.detail["daemon"] == "starter" and each.text.startswith('ERROR "Assertion'):
            signature = f"unplanned exit: a starter ({generalised(each.text)})"
            yield Breach(signature, f"on {each.host}: {each.text}", each.time)


def comes_to_rest(story: Story) -> Iterator[Breach]:
    """Within the plan's bound of the last fault, or of the last job to end."""
    if story.rest:
        after = f"{story.rest.detail['waited']:.0f} s after the last fault or job"
        for signature, text in unrest(story.rest.detail["hosts"]):
            yield Breach(signature, f"{text} {after}", story.rest.time)


def unrest(hosts: Hosts) -> Iterator[tuple[str, str]]:
    """How a survey differs from an empty pool whose ads are true. Held jobs are judged apart."""
    for host, facts in hosts.items():
        if "silent" in facts:
            yield "a daemon does not answer", facts["silent"]
        for job in facts.get("queue", ()):
            if (status := _STATUS.get(job["JobStatus"], "suspended")) != "held":
                text = f"job {job['ClusterId']}.{job['ProcId']} of {host} is {status}"
                yield f"queue did not drain: a job is {status}", text
        for slot in facts.get("slots", ()):
            if slot["State"] != "Unclaimed" or slot["SlotType"] == "Dynamic":
                state = f"{slot['State']}/{slot['Activity']}"
                yield f"slot not freed: {state}", f"{slot['Name']} is {state}"
        for daemon in dict.fromkeys(facts.get("workers", ())):
            yield f"a {daemon} was left behind", f"{host} has one"
        if "ads" in (manager := hosts[facts["manager"]]):
            yield from _untrue_ads(host, facts, [ad for ad in manager["ads"] if ad[LABEL] == host])


def _untrue_ads(
    host: str, facts: Mapping[str, Any], ads: list[dict[str, Any]]
) -> Iterator[tuple[str, str]]:
    if "queue" in facts and not any(ad["MyType"] == "Scheduler" for ad in ads):
        yield "ads untrue: a schedd is missing", f"the collector has no schedd of {host}"
    if "slots" in facts:
        real = sorted(f"{slot['Name']} {slot['State']}" for slot in facts["slots"])
        told = sorted(f"{ad['Name']} {ad['State']}" for ad in ads if ad["MyType"] == "Machine")
        if real != told:
            yield "ads untrue: slots differ", f"{host} has {real}, and its collector {told}"
