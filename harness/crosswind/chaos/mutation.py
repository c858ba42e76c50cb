"""Makes the next plan of a search from one that reached something new."""

from collections.abc import Sequence
from random import Random

from crosswind.chaos.aiming import draw_fault
from crosswind.chaos.corpus import Entry
from crosswind.chaos.plan import Plan
from crosswind.chaos.seeded import draw_clusters
from crosswind.model.variants import Choices

#: The shares of its parent's faults and jobs that a plan keeps, and how often it keeps its variant.
_FAULTS_KEPT, _JOBS_KEPT, _VARIANT_KEPT = 0.4, 0.8, 0.5
_SECONDS_PER_FAULT = 4


def mutated(
    random: Random, parent: Entry | None, name: str, seconds: float, variants: Sequence[Choices]
) -> Plan:
    """Without a parent it is the first plan, which shows the search where the traffic is."""
    jobs, variant = draw_clusters(random, seconds), random.choice(variants)
    faults, steps = [], parent.steps if parent else []
    if parent:
        if parent.plan.variant in variants and random.random() < _VARIANT_KEPT:
            variant = parent.plan.variant
        for number, old in enumerate(parent.plan.jobs[: len(jobs)]):
            if old.at < seconds and random.random() < _JOBS_KEPT:
                jobs[number] = old
        fitting = [each for each in parent.plan.faults if each.at < seconds]
        faults = [each for each in fitting if random.random() < _FAULTS_KEPT]
    kerberos = variant.get("security") == "kerberos"
    faults = [each for each in faults if kerberos or not each.kind.startswith("kdc_")]
    wanted = max(1, round(seconds / _SECONDS_PER_FAULT / (1 if parent else 3)))
    while len(faults) < wanted:
        faults.append(draw_fault(random, steps, seconds, kerberos=kerberos))
    return Plan(
        name=name,
        topology="chaos",
        variant=dict(variant),
        jobs=sorted(jobs, key=lambda each: each.at),
        faults=sorted(faults, key=lambda each: each.at),
    )
