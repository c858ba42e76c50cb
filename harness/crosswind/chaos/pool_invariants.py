"""What must hold of slots, daemons and ads. Pure functions of a history."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from crosswind.chaos.circumstances import left_idle
from crosswind.chaos.history import Breach, History, generalised
from crosswind.condor.config import LABEL
from crosswind.condor.transitions import Transition
from crosswind.model.history import Event

#: A startd acts on a lease only between its blocking calls, which take up to 20 s each.
_LEASE_SLACK = 45
#: How a daemon exits when it cannot write its log. An idle startd's clean-up exits first, with 0.
_CANNOT_LOG = ("exited with status 44", "the startd exited with status 0")
#: What it says when it cannot write its state.
_NO_SPACE = "failed, errno = 28"
#: And what it says when it has just started, and cannot reach its master through the shared port.
_NO_MASTER = "FAILED TO SEND INITIAL KEEP ALIVE"
_STATUS = {1: "idle", 2: "running", 3: "removed", 4: "completed", 5: "held", 6: "transferring"}

Hosts = Mapping[str, Mapping[str, Any]]


def idle_claims_expire(history: History) -> Iterator[Breach]:
    """The tap cannot tell claims apart, so any answered keep-alive renews all of a host's."""
    slots: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in history.of("slot"):
        slots[event.host, event.detail["slot"]].append(event)
    for (host, slot), events in slots.items():
        renewals = [
            each.time
            for each in history.of("connection")
            if each.host == host and each.detail["name"] == "ALIVE" and each.detail["received"]
        ]
        for event, left in zip(events, [*(e.time for e in events[1:]), history.end], strict=True):
            if event.detail["new"] != "Claimed/Idle":
                continue
            hits = history.hits_during(event.time, left)
            end = min([left, *(hit.began for hit in hits if hit.does("ends", host, "startd"))])
            thaws = [hit.ended for hit in hits if hit.does("freezes", host, "startd")]
            marks = sorted(
                [event.time, end, *(t for t in renewals + thaws if event.time < t < end)]
            )
            since, until = max(itertools.pairwise(marks), key=lambda gap: gap[1] - gap[0])
            frozen = sum(
                hit.ended - hit.began for hit in hits if hit.does("freezes", host, "startd")
            )
            if since >= event.time and until - since - frozen > history.lease + _LEASE_SLACK:
                text = (
                    f"{slot}@{host} stayed Claimed/Idle for {until - since:.0f} s "
                    f"without a keep-alive, on a lease of {history.lease:g} s"
                )
                signature = "idle claim outlived its lease"
                yield Breach(signature, text, until, kind="deadline", host=host, daemon="startd")


def resources_add_up(history: History) -> Iterator[Breach]:
    samples = [(each.time, each.host, each.detail["slots"]) for each in history.of("slots")]
    if history.rest:
        hosts = history.rest.detail["hosts"].items()
        samples += [(history.end, host, facts.get("slots", [])) for host, facts in hosts]
    for time, host, slots in samples:
        for parent in (slot for slot in slots if slot["SlotType"] == "Partitionable"):
            stem = parent["Name"].partition("@")[0]
            family = [parent, *(slot for slot in slots if slot["Name"].startswith(f"{stem}_"))]
            for resource in ("Cpus", "Memory"):
                whole, parts = parent[f"TotalSlot{resource}"], [s[resource] for s in family]
                if sum(parts) != whole:
                    text = f"{stem}@{host} has {whole}, but it and its children hold {parts}"
                    yield Breach(
                        f"{resource} of a partitionable slot do not add up",
                        text,
                        time,
                        host=host,
                        daemon="startd",
                        wanted=str(whole),
                        seen=str(sum(parts)),
                    )


def transitions_are_legal(history: History) -> Iterator[Breach]:
    for event in history.of("slot"):
        step = Transition(event.time, *(event.detail[key] for key in ("slot", "old", "new")))
        if not step.is_legal:
            signature = f"illegal transition {step.old} -> {step.new}"
            yield Breach(
                signature,
                f"{step.slot}@{event.host}",
                event.time,
                kind="transition",
                host=event.host,
                daemon="startd",
                seen=str(step),
            )


def _lost_shared_port(history: History, host: str) -> bool:
    return any(
        (hit.fault.victim, hit.fault.daemon) == (host, "shared_port") for hit in history.hits
    )


def no_unplanned_exit(history: History) -> Iterator[Breach]:
    for event in history.of("exit"):
        filled = any(hit.does("fills", event.host) for hit in history.hits)
        if filled and event.text.endswith(_CANNOT_LOG):
            continue
        pid = re.search(r"pid (\d+)", event.text)
        said = [
            each.text[each.text.index('ERROR "') :]
            for each in history.of("remark")
            if each.host == event.host
            and 'ERROR "' in each.text
            and f" {each.detail['daemon']} " in event.text
            and (not pid or each.detail.get("pid") == int(pid[1]))
        ]
        if said and _NO_MASTER in said[-1] and _lost_shared_port(history, event.host):
            continue
        if said and _NO_SPACE in said[-1] and filled:
            continue
        why = f" ({generalised(said[-1])})" if said else ""
        text = f"on {event.host}, {event.text}" + (f": {said[-1]}" if said else "")
        yield Breach(
            f"unplanned exit: {generalised(event.text)}{why}",
            text,
            event.time,
            kind=event.detail.get("failure", "exit"),
            host=event.host,
            daemon=event.detail.get("daemon", ""),
            seen=event.detail.get("seen", ""),
            stack=event.detail.get("stack", ""),
        )
    # A starter may give up on a job by design, but not with a failed assertion.
    for each in history.of("remark"):
        if each.detail["daemon"] == "starter" and each.text.startswith('ERROR "Assertion'):
            signature = f"unplanned exit: a starter ({generalised(each.text)})"
            yield Breach(
                signature,
                f"on {each.host}: {each.text}",
                each.time,
                kind="exit",
                host=each.host,
                daemon="starter",
                seen=each.text,
            )


def comes_to_rest(history: History) -> Iterator[Breach]:
    """Within the plan's bound of the last fault, or of the last job to end."""
    if history.rest:
        after = f"{history.rest.detail['waited']:.0f} s after the last fault or job"
        for host, daemon, signature, text in unrest(history.rest.detail["hosts"]):
            yield Breach(
                signature,
                f"{text} {after}{left_idle(history, text)}",
                history.rest.time,
                kind="deadline",
                host=host,
                daemon=daemon,
                seen=text,
            )


def unrest(hosts: Hosts) -> Iterator[tuple[str, str, str, str]]:
    """How a survey differs from an empty pool whose ads are true. Held jobs are judged apart.

    Each difference is a host, a daemon, a signature and a text.
    """
    for host, facts in hosts.items():
        if "silent" in facts:
            yield host, "", "a daemon does not answer", facts["silent"]
        for job in facts.get("queue", ()):
            if (status := _STATUS.get(job["JobStatus"], "suspended")) != "held":
                text = f"job {job['ClusterId']}.{job['ProcId']} of {host} is {status}"
                yield host, "schedd", f"queue did not drain: a job is {status}", text
        for slot in facts.get("slots", ()):
            if slot["State"] != "Unclaimed" or slot["SlotType"] == "Dynamic":
                state = f"{slot['State']}/{slot['Activity']}"
                yield host, "startd", f"slot not freed: {state}", f"{slot['Name']} is {state}"
        for daemon in dict.fromkeys(facts.get("workers", ())):
            yield host, daemon, f"a {daemon} was left behind", f"{host} has one"
        if "ads" in (manager := hosts[facts["manager"]]):
            ads = [ad for ad in manager["ads"] if ad[LABEL] == host]
            yield from ((host, *untrue) for untrue in _untrue_ads(host, facts, ads))


def _untrue_ads(
    host: str, facts: Mapping[str, Any], ads: list[dict[str, Any]]
) -> Iterator[tuple[str, str, str]]:
    if "queue" in facts and not any(ad["MyType"] == "Scheduler" for ad in ads):
        yield "schedd", "ads untrue: a schedd is missing", f"the collector has no schedd of {host}"
    if "slots" in facts:
        real = sorted(f"{slot['Name']} {slot['State']}" for slot in facts["slots"])
        told = sorted(f"{ad['Name']} {ad['State']}" for ad in ads if ad["MyType"] == "Machine")
        if real != told:
            text = f"{host} has {real}, and its collector {told}"
            yield "startd", "ads untrue: slots differ", text
