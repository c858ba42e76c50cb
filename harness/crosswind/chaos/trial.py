"""One plan, carried out in a fresh lab and judged."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crosswind.chaos.executor import PlanExecutor, Watch
from crosswind.chaos.history import Breach, History
from crosswind.chaos.invariants import judge
from crosswind.chaos.plan import PLAN_FILE, Plan, save_plan
from crosswind.chaos.schedule import ScheduledFault
from crosswind.lab.evidence import collect_evidence
from crosswind.lab.history import history
from crosswind.lab.lab import Lab
from crosswind.lab.settings import Settings
from crosswind.model.errors import HarnessError
from crosswind.model.history import Event
from crosswind.model.placement import Placement
from crosswind.model.platforms import Target
from crosswind.model.results import BuildRecord
from crosswind.model.topology import load_topology

#: Shortened in every trial, beyond the timers of every lab, so that a pool recovers in seconds.
TIMERS = {
    "CLASSAD_LIFETIME": 15,
    "NEGOTIATOR_UPDATE_INTERVAL": 5,
    "ALIVE_INTERVAL": 10,
    "REQUEST_CLAIM_TIMEOUT": 60,
    "TCP_KEEPALIVE_INTERVAL": 5,
    "CCB_RECONNECT_TIME": 2,
    # A broker saves its records only this often: reports/findings/stale-ccb-address.md.
    "CCB_POLLING_INTERVAL": 1,
    "CCB_POLLING_MAX_INTERVAL": 1,
    "CCB_TIMEOUT": 20,
    "DEAD_COLLECTOR_MAX_AVOIDANCE_TIME": 5,
    "MachineMaxVacateTime": 5,
    "KILLING_TIMEOUT": 10,
}


@dataclass(frozen=True)
class Trial:
    plan: Plan
    history: list[Event]
    breaches: list[Breach]
    builds: list[BuildRecord]
    interrupted: bool
    #: Under `--reach`, the numbers of the functions that were called.
    called: frozenset[int] = frozenset()

    @property
    def hit(self) -> list[ScheduledFault]:
        """The faults that took effect."""
        return [each.fault for each in History(self.history).hits]

    @property
    def jobs(self) -> int:
        return len(History(self.history).jobs)


def placements(plan: Plan, settings: Settings, target: Target) -> list[Placement]:
    """A host whose build was not supplied runs the candidate, so that any one build will do."""
    supply, placed = settings.supply, []
    for each in settings.place(load_topology(plan.topology), target):
        build = each.build if supply.has(each.build, each.platform) else "candidate"
        platform = each.platform if supply.has(build, each.platform) else target.platform
        knobs: dict[str, Any] = {**(TIMERS if each.timers == "short" else {}), **each.config}
        for word, layer in plan.config.items():
            knobs.update(layer if word == "all" or each.answers_to(word) else {})
        placed.append(dataclasses.replace(each, build=build, platform=platform, config=knobs))
    return placed


def run_trial(
    plan: Plan,
    hosts: Sequence[Placement],
    settings: Settings,
    evidence: Path,
    worth_keeping: Callable[[Trial], bool],
    watch: Watch,
) -> Trial:
    """Ctrl-C ends the plan early, and what happened until then is judged."""
    with Lab(load_topology(plan.topology), hosts, settings) as lab:
        try:
            lab.build()
            lab.start()
            trial = _execute(lab, plan, watch)
        except (AssertionError, HarnessError):
            _keep(lab, plan, evidence)
            raise
        if worth_keeping(trial):
            _keep(lab, plan, evidence)
        return trial


def _execute(lab: Lab, plan: Plan, watch: Watch) -> Trial:
    interrupted = False
    try:
        PlanExecutor(lab, plan, watch).run()
    except KeyboardInterrupt:
        interrupted = True
    lab.fabric.check()
    events = history(lab)
    return Trial(plan, events, judge(events), lab.builds(), interrupted, frozenset(lab.called()))


def _keep(lab: Lab, plan: Plan, folder: Path) -> None:
    collect_evidence(lab, folder)
    save_plan(plan, folder / PLAN_FILE)
