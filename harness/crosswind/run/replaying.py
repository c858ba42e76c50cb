"""Runs a saved plan again, counts how often it fails, and shrinks it."""

import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from crosswind.chaos.export import as_test, own_files
from crosswind.chaos.history import Breach, History
from crosswind.chaos.plan import Plan, save_plan
from crosswind.chaos.shrinking import hints_from, shrink
from crosswind.chaos.trial import Trial
from crosswind.run.trials import Trials

SHRUNK_PLAN, SHRUNK_TEST = "shrunk.toml", "test_shrunk.py"
#: However rare the failure, a smaller plan gets no more tries than this.
_MAX_TRIES = 3


class Replay:
    def __init__(self, trials: Trials, plan: Plan, labs: int) -> None:
        self._trials = trials
        self._plan = plan
        self._labs = labs
        self._tries = 1

    def run(self, times: int, *, shrinking: bool) -> None:
        plan, say = self._plan, self._trials.say
        with ThreadPoolExecutor(self._labs) as pool:
            try:
                trials = list(pool.map(self._trials.run, [plan] * times))
                if not plan.signature and (found := [b for t in trials for b in t.breaches]):
                    self._plan = plan = plan.changed(signature=found[0].signature)
                failing = [trial for trial in trials if self._breach(trial)]
                what = f"`{plan.signature}`" if plan.signature else "a breach"
                say(f"{what} came in {len(failing)} of {times} replays")
                if shrinking and failing:
                    self._tries = min(-(-times // len(failing)), _MAX_TRIES)
                    self._shrink(failing[0], pool)
                elif shrinking:
                    say("so there is nothing to shrink; try more --times")
            except KeyboardInterrupt:
                self._trials.stop.set()
                pool.shutdown(cancel_futures=True)
                raise

    def _breach(self, trial: Trial) -> Breach | None:
        return next((b for b in trial.breaches if b.signature == self._plan.signature), None)

    def _shrink(self, failed: Trial, pool: ThreadPoolExecutor) -> None:
        """A smaller plan is asked only whether the failure comes, so its misses do not count."""

        def fails(plan: Plan) -> bool:
            attempts = (
                self._trials.attempt(plan, quiet=True, evidence=False) for _ in range(self._tries)
            )
            return any(self._breach(trial) for trial, _ in attempts)

        def first_failing(plans: Sequence[Plan]) -> Plan | None:
            for start in range(0, len(plans), self._labs):
                some = plans[start : start + self._labs]
                if found := next(itertools.compress(some, list(pool.map(fails, some))), None):
                    self._trials.say(f"still fails with {_size(found)}")
                    self._save(found)
                    return found
            return None

        breach = self._breach(failed)
        assert breach
        hints = hints_from(self._plan, breach.time - History(failed.history).begin.time, failed.hit)
        self._save(self._plan)
        smallest = shrink(self._plan, first_failing, hints)
        files = f"{self._trials.out / SHRUNK_PLAN} and {SHRUNK_TEST}"
        self._trials.say(f"shrunk from {_size(self._plan)} to {_size(smallest)}: {files}")

    def _save(self, plan: Plan) -> None:
        """After every step, so that an interrupted run keeps what it has gained."""
        save_plan(plan, self._trials.out / SHRUNK_PLAN)
        test, variant = as_test(plan), self._trials.settings.variant
        if pins := ", ".join(f'{k}="{v}"' for k, v in variant.unusual.items()):
            test = test.replace("\ndef test_", f"\n@pytest.mark.variant({pins})\ndef test_")
        (self._trials.out / SHRUNK_TEST).write_text(test, encoding="utf-8")
        for file in own_files(plan):
            (self._trials.out / file.name).write_bytes(file.read_bytes())


def _size(plan: Plan) -> str:
    return f"{len(plan.faults)} fault(s) and {sum(each.count for each in plan.jobs)} job(s)"
