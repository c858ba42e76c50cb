"""A sound history of one job, and the pieces with which a test spoils it."""

import copy

from crosswind.model.history import Event

JOB = "submit-1.0"
_SLOT = {"Name": "slot1@worker", "State": "Unclaimed", "Activity": "Idle", "Cpus": 4, "Memory": 512}
PARENT = {**_SLOT, "SlotType": "Partitionable", "TotalSlotCpus": 4, "TotalSlotMemory": 512}
_AT_REST = {
    "cm": {
        "manager": "cm",
        "ads": [
            {"MyType": "Scheduler", "CrosswindHost": "submit", "Name": "submit", "State": None},
            {"MyType": "Machine", "CrosswindHost": "worker", **_SLOT},
        ],
    },
    "submit": {"manager": "cm", "queue": [], "workers": []},
    "worker": {"manager": "cm", "slots": [PARENT], "workers": []},
}


def job(time, event, text=""):
    return Event(time, "job", "submit", event, {"job": JOB, "event": event, "text": text})


def run(started, last_beat, *, finished=True, host="worker"):
    return Event(
        started, "run", host, "", {"job": JOB, "last_beat": last_beat, "finished": finished}
    )


def fault(began, ended, kind, host, hits=1, **fields):
    detail = {"blow": {"kind": kind, "host": host, **fields}, "began": began, "hits": hits}
    return Event(ended, "blow", host, kind, detail)


def slot(time, old, new):
    return Event(time, "slot", "worker", "", {"slot": "slot1_1", "old": old, "new": new})


def remark(time, host, daemon, text):
    return Event(time, "remark", host, text, {"daemon": daemon})


def connection(time, name, source, target, **fields):
    detail = {"name": name, "source": source, "target": target, "protocol": "tcp", "command": 1}
    detail |= {"sent": 1000, "received": 200, "reverse": False, "endpoint": "", "ended": time + 1}
    return Event(time, "connection", source, name, detail | fields)


def submission(outcome, jobs):
    return Event(101, "submission", "submit", outcome, {"outcome": outcome, "jobs": jobs})


def output(*wrong, **more):
    return Event(500, "output", "submit", "", {"job": JOB, "wrong": list(wrong), **more})


def rest(**changes):
    hosts = copy.deepcopy(_AT_REST)
    for host, facts in changes.items():
        hosts[host].update(facts)
    return Event(500, "rest", "", "", {"hosts": hosts, "waited": 180})


def history(*added, without=()):
    """`without` names kinds of event, or events of the job."""
    sound = [
        Event(100, "begin", "", "a plan", {"lease": 30, "bound": 180}),
        submission("accepted", [JOB]),
        job(101, "Submitted"),
        job(300, "Executing"),
        run(300, 310),
        job(311, "Terminated"),
        output(),
        rest(),
    ]
    return [each for each in sound if not {each.kind, each.text} & {*without}] + list(added)
