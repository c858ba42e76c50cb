"""Chaos that searches: it runs a plan, keeps it if it reached something new, and mutates those."""

import itertools
import time
from random import Random

from crosswind.chaos.corpus import Corpus, Entry
from crosswind.chaos.coverage import transitions
from crosswind.chaos.mutation import mutated
from crosswind.chaos.plan import Plan
from crosswind.chaos.sweep import steps_of
from crosswind.chaos.trial import Trial
from crosswind.chaos.workload import Cluster
from crosswind.model.variants import CROSSED, Choices, Variant, name_of
from crosswind.run.options import Options
from crosswind.run.trials import Trials

#: Short, since the search learns only between rounds. The last may be shorter still.
_ROUND_SECONDS, _SHORTEST_ROUND = 150, 60
#: With no fault at all: reports/findings/flocked-transfer-other-family.md.
_CANNOT_FLOCK = {"network": "dual", "security": "host"}


def search(trials: Trials, corpus: Corpus, options: Options) -> None:
    """Begins rounds until `--minutes` have passed, counting the time that labs take to recover."""
    random, variants = Random(f"search {options.seed}"), _variants(trials, options)
    left = options.minutes * 60
    end = time.monotonic() + left
    for number in itertools.count(1):
        name = f"search {options.seed} round {number}"
        plan = mutated(random, corpus.draw(random), name, min(left, _ROUND_SECONDS), variants)
        new = corpus.offer(_entry(trials, trials.run(plan)))
        where = name_of(plan.variant) or "the run's variant"
        trials.say(f"{name}, in {where}: {len(new)} new of the corpus's {len(corpus.counts())}")
        if (left := end - time.monotonic()) < _SHORTEST_ROUND:
            return


def _variants(trials: Trials, options: Options) -> list[Choices]:
    """Every family and method that the builds can do, unless the user has chosen."""
    own = trials.settings.variant
    if options.names_variant or own.unusual:
        return [{name: getattr(own, name) for name in CROSSED}]
    rows = [dict(zip(CROSSED, row, strict=True)) for row in itertools.product(*CROSSED.values())]
    plans = [Plan(topology="chaos", jobs=[Cluster()], variant=row) for row in rows if _works(row)]
    return [p.variant for p in plans if not any(map(trials.settings.cannot, trials.hosts(p)))]


def _works(choices: Choices) -> bool:
    return choices != _CANNOT_FLOCK and not Variant().changed(choices).clash


def _entry(trials: Trials, trial: Trial) -> Entry:
    reached = transitions(trial.history) | transitions(trial.history, in_a_row=2)
    if probe := trials.settings.probe():
        reached |= {str(probe.functions[number]) for number in trial.called}
    roles = {each.name: each.roles[0] for each in trials.hosts(trial.plan)}
    hit = [each for each in trial.plan.faults if each in trial.hit]
    return Entry(
        plan=trial.plan.changed(faults=hit),
        reached=sorted(reached),
        steps=steps_of(trial.history, roles, ""),
    )
