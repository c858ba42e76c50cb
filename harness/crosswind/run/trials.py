"""The `trials` fixture: carries out plans, each in a fresh lab, and judges the test by them."""

import dataclasses
import itertools
import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from crosswind.chaos.coverage import transitions
from crosswind.chaos.executor import Watch
from crosswind.chaos.history import Breach, History
from crosswind.chaos.invariants import by_signature
from crosswind.chaos.plan import PLAN_FILE, Plan, check_hosts, save_plan
from crosswind.chaos.trial import Trial, placements, run_trial
from crosswind.condor.redaction import redact
from crosswind.condor.timers import timer_records
from crosswind.lab.settings import Settings
from crosswind.model.errors import FaultMissed, HarnessError, Unhealthy, Violation
from crosswind.model.failures import Failure
from crosswind.model.functions import pack
from crosswind.model.history import HISTORY_FILE, save_history
from crosswind.model.known_issues import recognise
from crosswind.model.placement import Placement
from crosswind.model.results import BreachRecord, BuildRecord, TimerRecord, TrialRecord
from crosswind.run.cases import Case, check_methods
from crosswind.run.options import Options

#: How many trials of one test keep their evidence for the same signature.
_KEPT = 2


class Interrupted(HarnessError):
    """Ctrl-C or SIGTERM came during a trial, which was then judged as far as it had got."""


class Trials:
    def __init__(
        self,
        test: Case,
        choices: Options,
        out: Path,
        say: Callable[[str], None],
        *,
        keep_evidence: bool,
    ) -> None:
        self.out = out
        #: Shows a line of progress, whatever pytest captures.
        self.say = say
        self.records: list[TrialRecord] = []
        #: Set it to interrupt the trials that other threads are running.
        self.stop = threading.Event()
        self._test = test
        self._choices = choices
        self._keep_evidence = keep_evidence
        self._timers: list[TimerRecord] = []
        self._builds: dict[tuple[str, str], BuildRecord] = {}
        self._kept: Counter[str] = Counter()
        self._numbers = itertools.count(1)
        self._called: set[int] = set()
        self._lock = threading.Lock()

    @property
    def settings(self) -> Settings:
        return self._choices.settings.under(self._test.variant)

    def hosts(self, plan: Plan) -> list[Placement]:
        return placements(plan, self._settings_for(plan), self._test.target)

    def _settings_for(self, plan: Plan) -> Settings:
        return self.settings.under(self._test.variant.changed(plan.variant))

    def run(self, plan: Plan) -> Trial:
        """The test fails at its end if an invariant was broken, and errs if a fault missed."""
        trial, record = self.attempt(plan)
        self.records.append(record)
        return trial

    def attempt(
        self, plan: Plan, *, quiet: bool = False, evidence: bool = True
    ) -> tuple[Trial, TrialRecord]:
        """A trial that does not count until its record is added to `records`."""
        check_hosts(plan, plan.name or "the plan")
        check_methods(self.hosts(plan), self._choices.settings)
        started, kept = time.monotonic(), False
        name = re.sub(r"\W+", "-", f"{next(self._numbers)} {plan.name}").strip("-")[:80]
        folder = f"{self._test.evidence_folder}/{name}"

        def worth_keeping(trial: Trial) -> bool:
            nonlocal kept
            with self._lock:
                signatures = by_signature(trial.breaches)
                fresh = any(self._kept[each] < _KEPT for each in signatures)
                unsure = trial.interrupted or bool(History(trial.history).unproven())
                kept = evidence and (fresh or self._keep_evidence or unsure)
                self._kept.update(signatures.keys() if kept else ())
            return kept

        watch = Watch((lambda _: None) if quiet else self.say, self.stop)
        settings = self._settings_for(plan)
        trial = run_trial(plan, self.hosts(plan), settings, self.out / folder, worth_keeping, watch)
        timers = timer_records({each.name: each.config for each in self.hosts(plan)})
        self._timers += [each for each in timers if each not in self._timers]
        self._called |= trial.called
        self._builds.update({(each.name, each.platform): each for each in trial.builds})
        breaches = [self._record(each, trial) for each in by_signature(trial.breaches).values()]
        if breaches and evidence:
            # The plan and the history stay even where the logs do not.
            worst = min(breaches, key=lambda breach: bool(breach.reference))
            (self.out / folder).mkdir(parents=True, exist_ok=True)
            save_plan(plan.changed(signature=worst.signature), self.out / folder / PLAN_FILE)
            save_history(trial.history, self.out / folder / HISTORY_FILE)
        unproven = [] if trial.interrupted else History(trial.history).unproven()
        record = TrialRecord(
            name=plan.name,
            seconds=round(time.monotonic() - started, 1),
            jobs=trial.jobs,
            faults=len(plan.faults),
            hits=len(trial.hit),
            breaches=breaches,
            transitions=sorted(transitions(trial.history)),
            unproven=unproven,
            evidence=folder if kept or (breaches and evidence) else "",
        )
        if trial.interrupted:
            self.stop.set()
            self.records.append(record)
            raise Interrupted(f"{plan.name or 'the plan'} was interrupted before the pool healed")
        return trial, record

    def _record(self, alike: list[Breach], trial: Trial) -> BreachRecord:
        """Each is matched by itself, and one that no known issue names speaks for the group."""
        test = dataclasses.replace(self._test, variant=self._settings_for(trial.plan).variant)

        def reference(breach: Breach) -> str:
            fields = {"outcome": "failed", "failures": [breach.failure()], "builds": trial.builds}
            return recognise(test.results(**fields), self._choices.known_issues)[0].reference

        shown = min(alike, key=lambda breach: bool(reference(breach)))
        return BreachRecord(
            signature=shown.signature,
            text=redact(shown.text),
            count=len(alike),
            reference=reference(shown),
            failure=shown.failure(),
        )

    def fields(self) -> dict[str, Any]:
        """What the trials add to the test's result."""
        folder = self._test.evidence_folder
        evidence = folder if (self.out / folder).exists() else ""
        return {
            "builds": list(self._builds.values()),
            "trials": self.records,
            "evidence": evidence,
            "timers": self._timers,
            "called": pack(self._called),
        }

    def conclude(self, failure: BaseException | None) -> None:
        """A new breach outranks the test's own error, and that outranks a known breach."""
        __tracebackhide__ = True
        found = [(record, breach) for record in self.records for breach in record.breaches]
        if new := [(record, breach) for record, breach in found if not breach.reference]:
            raise _violation(new) from failure
        if failure is not None:
            return
        unproven = [f"in {e.name or 'the plan'}, {why}" for e in self.records for why in e.unproven]
        if unproven:
            raise FaultMissed(f"{'; '.join(dict.fromkeys(unproven))}, so the plan is not proved")
        if not self.records:
            raise HarnessError("the test ran no trial")
        if found:
            raise _violation(found)


def _violation(found: list[tuple[TrialRecord, BreachRecord]]) -> Violation:
    """One failure for each signature."""
    first = {breach.signature: (record, breach) for record, breach in reversed(found)}
    counts = Counter(breach.signature for _, breach in found)
    failures = []
    for signature, (record, breach) in first.items():
        text = f"{signature}: {breach.text} [{counts[signature]} trial(s), first {record.name}]"
        failures.append(dataclasses.replace(breach.failure or Failure("breach", ""), text=text))
    return (Unhealthy if any(each.of_health for each in failures) else Violation).of(failures)
