"""The end of a run in the terminal: requirements by platform, on one screen."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from crosswind.model.platforms import PLATFORMS
from crosswind.model.results import Result, Run
from crosswind.model.verdict import cells

_IDS_WIDTH = 44
_CELL_WIDTH = 15
_MAX_DETAILS = 12
_ORDER = ("failed", "error", "not run", "changed", "known")


def label(result: Result | None) -> str:
    if result is None:
        return "not run"
    if result.outcome == "failed" and not result.required:
        return "changed"
    return result.outcome.replace("-", " ")


def natural(requirement: str) -> tuple[str, int, str]:
    area, _, number = requirement.partition("-")
    return area, int(number) if number.isdigit() else 0, number


def abbreviate(requirements: Iterable[str]) -> str:
    """ADS-01, ADS-02, ADS-03 and ADS-07 become "ADS-01..03,07"."""
    areas = []
    for area, keys in itertools.groupby(sorted(map(natural, requirements)), lambda key: key[0]):
        runs: list[list[tuple[str, int, str]]] = []
        for key in keys:
            if runs and runs[-1][-1][1] and key[1] == runs[-1][-1][1] + 1:
                runs[-1].append(key)
            else:
                runs.append([key])
        parts = [run[0][2] + (f"..{run[-1][2]}" if len(run) > 1 else "") for run in runs]
        areas.append(f"{area}-{','.join(parts)}".rstrip("-"))
    return " ".join(areas)


def matrix_rows(run: Run) -> list[tuple[tuple[str, ...], list[str]]]:
    """Each combination of outcomes on the platforms, and the requirements that have it."""
    worst = cells(run.results)
    rows: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name in sorted({requirement for requirement, _ in worst}, key=natural):
        rows[tuple(label(worst.get((name, platform))) for platform in PLATFORMS)].append(name)
    return sorted(rows.items(), key=lambda row: -len(row[1]))


def troubles(run: Run) -> list[Result]:
    """What applied and did not pass, the worst first."""
    applied = [each for each in run.results if each.required or each.outcome != "not-run"]
    found = [each for each in applied if each.outcome != "passed"]
    return sorted(found, key=lambda each: (_ORDER.index(label(each)), natural(each.requirement)))


def _matrix(run: Run) -> Iterator[str]:
    yield _row("requirement", PLATFORMS)
    for outcomes, names in matrix_rows(run):
        lines = [""]
        for piece in re.findall(r"[^, ]+[, ]?", abbreviate(names)):
            if lines[-1] and len(lines[-1] + piece) > _IDS_WIDTH:
                lines.append("")
            lines[-1] += piece
        yield from (_row(line, outcomes) for line in lines)


def _row(ids: str, columns: Iterable[str]) -> str:
    return f"{ids:{_IDS_WIDTH}} {''.join(f'{each:{_CELL_WIDTH}}' for each in columns)}".rstrip()


def _details(run: Run) -> Iterator[str]:
    """One line for each distinct reason that something did not pass."""
    reasons: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in troubles(run):
        reasons[label(result), result.message.partition("\n")[0]].append(result)
    known = [each for each in run.results if each.outcome == "known"]
    rest = [key for key in reasons if key[0] != "known"]
    for kind, reason in rest[:_MAX_DETAILS]:
        group = reasons[kind, reason]
        platforms = ", ".join(dict.fromkeys(result.platform for result in group))
        ids = abbreviate({result.requirement for result in group})
        yield f"{kind}: {ids[:80]} on {platforms}: {reason[:300]}"
        yield from (f"  diagnosis: {finding.summary}" for finding in group[0].diagnosis[:1])
    if len(rest) > _MAX_DETAILS:
        yield f"and {len(rest) - _MAX_DETAILS} more in results.json"
    if known:
        yield f"known issues: {', '.join(sorted({result.reference for result in known}))}"
    if apart := {result.requirement for result in run.results if result.outside_promise}:
        yield f"mixed versions outside upstream's compatibility promise: {abbreviate(apart)}"
    for result in run.results:
        if figures := ", ".join(f"{name} {value:g}" for name, value in result.measured.items()):
            yield f"measured: {result.requirement} on {result.platform}: {figures}"
    yield from (f"fixed, so remove it from the known issues: {each}" for each in run.fixed)
    yield from (f"incomplete: {problem}" for problem in run.problems)


def headline(run: Run) -> str:
    worst = cells(run.results).values()
    counts = ", ".join(f"{n} {kind}" for kind, n in Counter(map(label, worst)).most_common())
    scope = f"the selection `{run.selection}` only" if run.selection else f"profile {run.profile}"
    if run.shard:
        scope = f"shard {run.shard.index}/{run.shard.count} of {scope}"
    return f"{run.verdict.upper()} for {scope} in {run.seconds:.0f} s. Cells: {counts or 'none'}"


def summary(run: Run) -> list[str]:
    builds: dict[str, list[str]] = defaultdict(list)
    for build in run.builds:
        builds[f"{build.name} {build.version} ({build.source})"].append(build.platform)
    return [
        *_matrix(run),
        "",
        *(f"{build}: {', '.join(platforms)}" for build, platforms in builds.items()),
        *_details(run),
        headline(run),
    ]
