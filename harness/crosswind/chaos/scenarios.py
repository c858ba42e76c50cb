"""What the sweep takes apart: one small plan for each way in which a job can go."""

from dataclasses import dataclass
from typing import Any

from crosswind.chaos.plan import Plan
from crosswind.chaos.schedule import ScheduledFault
from crosswind.chaos.workload import Cluster

#: The columns of the grid.
FAULTS = ("reset", "lose_reply", "cut", "stall", "reset_open", "kill_caller", "kill_callee")


@dataclass(frozen=True)
class Scenario:
    plan: Plan
    #: Until its first connection with this command it is the plain job, whose sweep covers that.
    differs_after: str = ""
    #: Commands that are no part of its job's course, and that come only by chance.
    incidental: tuple[str, ...] = ()


# Until a starter's first update no shadow can reconnect to it, and tries for as long as that takes.
_PROMPT = {"all": {"STARTER_INITIAL_UPDATE_INTERVAL": 0}}
_STATIC: dict[str, dict[str, Any]] = {
    **_PROMPT,
    "execute": {"NUM_CPUS": 1, "use": "FEATURE:StaticSlots"},
}
_ONE_JOB = Plan(jobs=[Cluster()], config=_STATIC)
_HALF_A_SLOT = Plan(jobs=[Cluster(commands={"request_cpus": 2})], config=_PROMPT)
_BEHIND_CCB = {"CCB_ADDRESS": "$(COLLECTOR_HOST)", "PRIVATE_NETWORK_NAME": "inside"}
_VACATE = ScheduledFault(kind="vacate", host="worker", when_running=True, seconds=2)
_CRASH = ScheduledFault(kind="kill", host="submit", daemon="schedd", when_running=True, seconds=6)

SCENARIOS = {
    "plain": Scenario(_ONE_JOB),
    "transfer": Scenario(_ONE_JOB.changed(jobs=[Cluster(input_bytes=2 << 20)]), "ACTIVATE_CLAIM"),
    "reuse": Scenario(_ONE_JOB.changed(jobs=[Cluster(count=2)]), "FILETRANS_DOWNLOAD"),
    "partitionable": Scenario(_HALF_A_SLOT, "NEGOTIATE"),
    "flocked": Scenario(_ONE_JOB.changed(topology="flocked")),
    "ccb": Scenario(_ONE_JOB.changed(config={**_STATIC, "worker": _BEHIND_CCB}), "NEGOTIATE"),
    "vacate": Scenario(_ONE_JOB.changed(faults=[_VACATE]), "FILETRANS_UPLOAD"),
    "reconnect": Scenario(_ONE_JOB.changed(faults=[_CRASH]), "FILETRANS_UPLOAD", ("NEGOTIATE",)),
}
