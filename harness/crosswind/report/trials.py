"""Views of a run's trials: the sweep's grid, and the breaches grouped by signature."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from crosswind.model.results import BreachRecord, Run, TrialRecord
from crosswind.model.variants import options_for
from crosswind.report.wording import one_line, where

TRIALS_FILE = "trials.md"

_LEGEND = (
    "A cell is the seconds from the fault's hit until every job was done and the pool at rest. "
    "A dot: that fault cannot be aimed at that step."
)


def _trials(run: Run) -> dict[str, list[TrialRecord]]:
    """By platform and variant. A test has its trials in each of its results."""
    platforms: dict[str, list[TrialRecord]] = defaultdict(list)
    for result in {each.test: each for each in run.results if each.trials}.values():
        platforms[where(result)] += result.trials
    return platforms


def _cell(trial: TrialRecord) -> str:
    if not all(each.reference for each in trial.breaches):
        return "FAILED"
    if trial.breaches and trial.hits:
        return "known"
    recovery = trial.point.recovery if trial.point else None
    return "MISSED" if recovery is None else f"{recovery:.0f}"


def _table(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        yield f"| {' | '.join(map(str.ljust, row, widths))} |"


def _grid(platform: str, trials: list[TrialRecord]) -> Iterator[str]:
    rows: dict[tuple[str, int, str], dict[str, str]] = defaultdict(dict)
    for trial in trials:
        if point := trial.point:
            rows[point.scenario, point.row, point.step][point.fault] = _cell(trial)
    if rows:
        faults = list(dict.fromkeys(trial.point.fault for trial in trials if trial.point))
        points = [trial for trial in trials if trial.point]
        hit = sum(trial.hits for trial in points)
        yield from (f"## Sweep on {platform}: {hit} of {len(points)} points hit", "", _LEGEND, "")
        body = [
            [scenario, step, *(cells.get(fault, ".") for fault in faults)]
            for (scenario, _, step), cells in sorted(rows.items())
        ]
        yield from (*_table([["scenario", "step", *faults], *body]), "")


def _others(platform: str, trials: list[TrialRecord]) -> Iterator[str]:
    if trials:
        rows = [
            [
                *(trial.name, f"{trial.seconds:.0f}", str(trial.jobs)),
                *(f"{trial.hits} of {trial.faults}", str(sum(b.count for b in trial.breaches))),
            ]
            for trial in trials
        ]
        header = ["plan", "seconds", "jobs", "faults that hit", "breaches"]
        yield from (f"## Plans on {platform}", "", *_table([header, *rows]), "")
        if distinct := {each for trial in trials for each in trial.transitions}:
            yield from (f"Slots and jobs went through {len(distinct)} distinct transitions.", "")


def _breaches(run: Run, trials: list[TrialRecord]) -> Iterator[str]:
    variants = {trial.evidence: each.variant for each in run.results for trial in each.trials}
    groups: dict[tuple[str, str], list[tuple[TrialRecord, BreachRecord]]] = defaultdict(list)
    for trial in trials:
        for breach in trial.breaches:
            groups[breach.reference, breach.signature].append((trial, breach))
    if groups:
        yield from ("## Breaches by signature, new ones first", "")
    for (reference, signature), group in sorted(groups.items()):
        trial, breach = group[0]
        label = f"known ({reference})" if reference else "NEW"
        yield f"- {label}: {signature}, {sum(b.count for _, b in group)}x in {len(group)} trial(s)"
        yield f"  - {trial.name or 'the plan'}: {breach.text}"
        words = [f"{trial.evidence}/plan.toml", *options_for(variants[trial.evidence])]
        yield f"  - to replay: {' '.join(words)}"


def as_markdown(run: Run) -> str:
    """Empty for a run without trials. Its tables are padded, to be read as plain text too."""
    platforms = _trials(run)
    lines: list[str] = []
    for platform, trials in platforms.items():
        lines += _grid(platform, trials)
        lines += _others(platform, [t for t in trials if not t.point and not t.observation])
    lines += _breaches(run, [trial for trials in platforms.values() for trial in trials])
    return "".join(f"{one_line(line)}\n" for line in lines)


def write_trials(run: Run, folder: Path) -> None:
    if text := as_markdown(run):
        (folder / TRIALS_FILE).write_text(text, encoding="utf-8")
