"""Random plans for the `chaos` topology. A seed always gives the same ones."""

import math
import re
from collections.abc import Iterator
from random import Random
from typing import Any

from crosswind.chaos.plan import Plan
from crosswind.chaos.schedule import ScheduledFault
from crosswind.chaos.workload import Cluster

#: A longer run is several rounds, each in a fresh lab. That bounds memory and disk, and keeps
#: a failure's plan short enough to replay.
ROUND_SECONDS = 600
#: How long a fault lasts: on both sides of the 20 s time-outs and of the 30 s lease.
FAULT_SECONDS = (4, 8, 15, 25, 45)
AMOUNTS: dict[str, tuple[int, ...]] = {
    "cut": (300, 1000, 3000, 50_000),
    "latency": (100, 500, 2000),
    "bandwidth": (20, 100),
    "slice": (64, 512),
    "loss": (5, 20, 40),
}

_BETWEEN_CLUSTERS = 9
_BETWEEN_FAULTS = 8
_EXECUTES = ("worker", "private", "veteran")
_BEHIND_CCB = "private"
_MANAGER_OF = {"worker": "cm", "private": "cm", "veteran": "away-cm"}
_TO_STARTD = (
    *("REQUEST_CLAIM", "ACTIVATE_CLAIM", "RELEASE_CLAIM", "CA_CMD"),
    *("DEACTIVATE_CLAIM_JOB_DONE", "DEACTIVATE_CLAIM_FORCIBLY", ""),
)
_TO_SUBMIT = ("FILETRANS_UPLOAD", "FILETRANS_DOWNLOAD", "ALIVE", "")
_WEIGHTS = {
    "reset": 3,
    "lose_reply": 3,
    "stall": 2,
    "cut": 3,
    "reset_open": 4,
    "latency": 1,
    "bandwidth": 1,
    "slice": 1,
    "partition": 3,
    "block": 2,
    "loss": 1,
    "dns_failing": 1,
    "kill": 4,
    "freeze": 2,
    "power_off": 1,
    "vacate": 1,
}


def rounds(seed: int, minutes: float) -> Iterator[Plan]:
    count = math.ceil(minutes * 60 / ROUND_SECONDS)
    for number in range(1, count + 1):
        name = f"seed {seed}" + (f" round {number}" if count > 1 else "")
        yield _round(name, f"{seed} {number}", minutes * 60 / count)


def is_drawn(plan: Plan) -> bool:
    """Whether it is still as its seed gave it. Its faults are shots in the dark, and may miss."""
    if not (named := re.fullmatch(r"seed (-?\d+)(?: round (\d+))?", plan.name)):
        return False
    # A shorter round is the beginning of a longer one, but for the faults' times.
    longest = _round(plan.name, f"{named[1]} {named[2] or 1}", ROUND_SECONDS)
    return plan.jobs == longest.jobs[: len(plan.jobs)] and all(
        str(ours) == str(drawn) for ours, drawn in zip(plan.faults, longest.faults, strict=False)
    )


def _round(name: str, seed: str, seconds: float) -> Plan:
    jobs, faults = Random(f"jobs {seed}"), Random(f"faults {seed}")
    return Plan(
        name=name,
        topology="chaos",
        jobs=draw_clusters(jobs, seconds),
        faults=[
            _fault(faults, at, seconds - at)
            for at in _moments(faults, min(6, seconds / 2), _BETWEEN_FAULTS, seconds)
        ],
    )


def draw_clusters(random: Random, seconds: float) -> list[Cluster]:
    return [_cluster(random, at) for at in _moments(random, 0, _BETWEEN_CLUSTERS, seconds)]


def _moments(random: Random, first: float, mean_gap: float, end: float) -> Iterator[float]:
    at = first
    while at < end:
        yield math.floor(at * 10) / 10
        at += random.uniform(0, 2 * mean_gap)


def _cluster(random: Random, at: float) -> Cluster:
    streams = random.random() < 0.15
    commands: dict[str, str | int | bool] = {"stream_output": True} if streams else {}
    if random.random() < 0.1:
        commands["request_cpus"] = 2
    if random.random() < 0.15:
        commands["keep_claim_idle"] = 12
    return Cluster(
        at=at,
        count=random.choice([1, 1, 2, 3]),
        seconds=random.choice([0, 1, 3, 3, 6, 10, 15, 35]),
        input_bytes=random.choice([0, 1024, 1024, 100_000, 500_000]),
        exit_code=random.choice([0, 0, 0, 3]),
        chatty=streams,
        on=[random.choice(_EXECUTES)] if random.random() < 0.3 else [],
        commands=commands,
    )


def _fault(random: Random, at: float, left: float) -> ScheduledFault:
    (kind,) = random.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
    execute = random.choice(_EXECUTES)
    manager = _MANAGER_OF[execute]
    seconds = round(min(random.choice(FAULT_SECONDS), left), 1)
    fields: dict[str, Any] = {"kind": kind, "at": at, "seconds": seconds}
    links = [("submit", execute), (execute, "submit")] * 2
    links += [(execute, manager), ("submit", manager), (manager, "submit")]
    host, peer = random.choice(links)
    match kind:
        case "kill" | "freeze":
            daemons = [("submit", name) for name in ("schedd", "shadow", "shared_port")]
            daemons += [(execute, name) for name in ("startd", "starter", "shared_port")]
            daemons += [(manager, name) for name in ("collector", "negotiator")]
            host, fields["daemon"] = random.choice(daemons)
            fields["seconds"] = seconds * (kind == "freeze")
            return ScheduledFault(**fields, host=host)
        case "vacate":
            return ScheduledFault(kind="vacate", at=at, host=execute)
        case "power_off" | "dns_failing":
            return ScheduledFault(**fields, host=host)
        case "partition" | "block" | "loss":
            fields["amount"] = random.choice(AMOUNTS["loss"]) * (kind == "loss")
            fields["replies"] = kind == "block" and random.random() < 0.5
            return ScheduledFault(**fields, host=host, peer=peer)
    return _aimed(random, fields, host, peer)


def _aimed(random: Random, fields: dict[str, Any], host: str, peer: str) -> ScheduledFault:
    kind = fields["kind"]
    if kind in ("reset", "lose_reply", "stall", "cut") and {host, peer} <= {"submit", *_EXECUTES}:
        fields["command"] = random.choice(_TO_STARTD if host == "submit" else _TO_SUBMIT)
    if kind in AMOUNTS:
        fields["amount"] = random.choice(AMOUNTS[kind])
    if kind in ("cut", "slice"):
        fields["replies"] = random.random() < 0.5
    return ScheduledFault(**fields, host=host, peer=peer, reverse=peer == _BEHIND_CCB)
