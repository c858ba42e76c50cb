"""Joins the shards of one run."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from crosswind.model.errors import UsageError
from crosswind.model.results import BuildRecord, Result, Run
from crosswind.model.verdict import cell_of, judge, worst
from crosswind.report.conditions import differences
from crosswind.report.story import evidence_folder


def merge(runs: Mapping[Path, Run]) -> Run:
    builds = _same_builds(runs)
    shards = _same_run(runs)
    ordered = [(index, runs[shards[index]]) for index in sorted(shards)]
    first = ordered[0][1]
    count = first.shard.count if first.shard else 0
    problems = [f"shard {n}/{count} is missing" for n in range(1, count + 1) if n not in shards]
    problems += [f"shard {n}/{count}: {problem}" for n, run in ordered for problem in run.problems]
    unique: dict[tuple[str, ...], Result] = {}
    for _, run in ordered:
        # Each shard has its own seed, and perhaps its own path to the build.
        own = {} if run.options == first.options else {"options": run.options}
        for each in (result.model_copy(update=own) for result in run.results):
            # Every shard reports the cells that no test covers.
            key = *cell_of(each), each.runtime, each.test
            unique[key] = worst([unique.get(key, each), each])
    results = list(unique.values())
    fixed = _fixed_everywhere([run for _, run in ordered]) if len(shards) == count else []
    timers = {repr(timer): timer for _, run in ordered for timer in run.timers}
    return first.model_copy(
        update={
            "verdict": judge(results, problems, stale_known=first.strict_known and bool(fixed)),
            "seconds": max(run.seconds for _, run in ordered),
            "started": min(run.started for _, run in ordered),
            "shard": None,
            "builds": builds,
            "timers": list(timers.values()),
            "problems": problems,
            "fixed": fixed,
            "requirements": {k: v for _, run in ordered for k, v in run.requirements.items()},
            "results": results,
        }
    )


def copy_evidence(runs: Mapping[Path, Run], out: Path) -> None:
    """Evidence that a pipeline chose not to keep is passed over."""
    for folder, run in runs.items():
        for result in {each.evidence: each for each in run.results}.values():
            if source := evidence_folder(result, folder):
                shutil.copytree(source, out / result.evidence, symlinks=True, dirs_exist_ok=True)


def _same_builds(runs: Mapping[Path, Run]) -> list[BuildRecord]:
    seen: dict[tuple[str, str], tuple[Path, BuildRecord]] = {}
    for folder, run in runs.items():
        for build in run.builds:
            other, first = seen.setdefault((build.name, build.platform), (folder, build))
            if (first.version, first.sha256) != (build.version, build.sha256):
                raise UsageError(
                    f"{other} and {folder} tested different builds as the {build.name} for "
                    f"{build.platform}: {first.version} (sha256 {first.sha256[:12]}) and "
                    f"{build.version} (sha256 {build.sha256[:12]}); run every shard on one build"
                )
    return [build for _, build in seen.values()]


def _same_run(runs: Mapping[Path, Run]) -> dict[int, Path]:
    """The folder of each shard."""
    folders: dict[int, Path] = {}
    divisions: dict[str, Path] = {}
    origin, first = next(iter(runs.items()))
    for folder, run in runs.items():
        if not ((shard := run.shard) and first.shard):
            raise UsageError(f"{folder}: not a shard; merge joins runs made with --shard I/N")
        unlike = differences(first, run)
        if shard.count != first.shard.count:
            unlike.append(f"numbers of shards ({first.shard.count} and {shard.count})")
        # A shard that was stopped before it had collected its tests has no plan.
        if shard.plan and divisions.setdefault(shard.plan, folder) and len(divisions) > 1:
            origin, *_ = divisions.values()
            unlike.append("tests or durations to divide")
        if unlike:
            fix = "give every shard the same options"
            raise UsageError(f"{origin} and {folder} had different {unlike[0]}; {fix}")
        if (other := folders.setdefault(shard.index, folder)) != folder:
            raise UsageError(
                f"{other} and {folder} are both shard {shard.index}/{shard.count}; give one"
            )
        for evidence in (Path(result.evidence) for result in run.results):
            if evidence.is_absolute() or ".." in evidence.parts:
                raise UsageError(f"{folder}: the evidence {evidence} is outside it; run it again")
    return folders


def _fixed_everywhere(runs: list[Run]) -> list[str]:
    """A known issue that passed in one shard is not fixed if it struck in another."""
    struck = {
        f"{result.requirement} ({result.reference})"
        for run in runs
        for result in run.results
        if result.outcome == "known"
    }
    return sorted({entry for run in runs for entry in run.fixed} - struck)
