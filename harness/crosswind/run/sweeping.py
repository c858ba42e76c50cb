"""One column of the sweep's grid: one kind of fault at every step of one scenario."""

import json
from dataclasses import asdict
from pathlib import Path

import filelock

from crosswind.chaos import sweep
from crosswind.chaos.scenarios import SCENARIOS
from crosswind.chaos.schedule import ScheduledFault
from crosswind.chaos.sweep import Step
from crosswind.model.errors import NotApplicable, Violation
from crosswind.model.results import PointRecord
from crosswind.run.trials import Trials

#: A step that depends on a race may not come. Only such a miss is tried again, never a breach.
_TRIES = 3


class Sweep:
    def __init__(self, trials: Trials, shared: Path) -> None:
        """`shared` is a folder that the run's workers share, for this target and variant."""
        self._trials = trials
        self._shared = shared

    def run(self, name: str, kind: str) -> None:
        steps = self._steps(name)
        faults = [(row, sweep.fault_at(step, kind)) for row, step in enumerate(steps)]
        if not any(fault for _, fault in faults):
            raise NotApplicable(f"{kind} fits no step of the {name} scenario")
        for row, fault in faults:
            if fault:
                self._try(name, row, steps[row], fault)

    def _try(self, name: str, row: int, step: Step, fault: ScheduledFault) -> None:
        for _ in range(_TRIES):
            trial, record = self._trials.attempt(
                sweep.point(name, SCENARIOS[name], fault), quiet=True
            )
            if not record.unproven or trial.breaches:
                break
        recovery = sweep.recovery(trial.history, fault)
        point = PointRecord(
            scenario=name, row=row, step=str(step), fault=fault.kind, recovery=recovery
        )
        # The scenario's own faults must not pass for this one.
        self._trials.records.append(
            record.model_copy(update={"point": point, "faults": 1, "hits": int(fault in trial.hit)})
        )
        found = ", ".join(each.reference or each.signature for each in record.breaches)
        ending = found or (f"at rest after {recovery:g} s" if recovery is not None else "missed")
        self._trials.say(f"{record.name}: {ending}")

    def _steps(self, name: str) -> list[Step]:
        """The first worker to need them finds them, so that every column has the same rows."""
        path = self._shared / f"{name}.json"
        with filelock.FileLock(path.with_suffix(".lock")):
            if not path.exists():
                first, second = self._observe(name), self._observe(name)
                always = [step for step in first if str(step) in map(str, second)]
                path.write_text(json.dumps([asdict(step) for step in always]))
            return sweep.load_steps(path)

    def _observe(self, name: str) -> list[Step]:
        scenario = SCENARIOS[name]
        plan = scenario.plan.changed(name=f"{name}: undisturbed")
        trial, record = self._trials.attempt(plan, quiet=True)
        self._trials.records.append(record.model_copy(update={"observation": True}))
        if any(not each.reference for each in record.breaches):
            raise Violation(f"the {name} scenario fails before any fault is aimed at it")
        roles = {host.name: host.roles[0] for host in self._trials.hosts(plan)}
        steps = sweep.steps_of(trial.history, roles, scenario.differs_after)
        return [step for step in steps if step.command not in scenario.incidental]
