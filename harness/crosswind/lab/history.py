"""Puts what the harness, the wire, the slots and the jobs did on one time line."""

from collections.abc import Iterator
from dataclasses import asdict

from crosswind.condor.node import Node
from crosswind.condor.redaction import redact
from crosswind.lab.lab import Lab
from crosswind.model.history import Event


def history(lab: Lab) -> list[Event]:
    events = list(lab.notes)
    for each in lab.connections():
        detail = {**asdict(each), "name": each.name}
        events.append(Event(each.opened, "connection", each.source, repr(each), detail))
    for node in lab.nodes:
        events += [*_slot_events(node), *_job_events(node)]
    return sorted(events, key=lambda event: event.time)


def _slot_events(node: Node) -> Iterator[Event]:
    for each in node.transitions():
        detail = {"slot": each.slot, "old": each.old, "new": each.new}
        yield Event(each.time, "slot", node.name, repr(each), detail)


def _job_events(node: Node) -> Iterator[Event]:
    for job in node.jobs:
        for each in job.event_log():
            detail = {"job": job.key, "event": each.kind.name, "text": redact(each.text)}
            yield Event(each.time, "job", node.name, f"{job}: {each.kind.name}", detail)
        for run in job.runs():
            detail = {"job": job.key, **asdict(run)}
            yield Event(run.started, "run", run.host, f"{job} of {node} runs", detail)
