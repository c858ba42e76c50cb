"""A comparison in words, for the terminal and as Markdown."""

from crosswind.model.results import Run
from crosswind.model.variants import name_of
from crosswind.report.compare import Change, Comparison, Kind
from crosswind.report.markdown import escaped, table
from crosswind.report.wording import counted, first_line, one_line, where

_TIMED = (Kind.SLOWER, Kind.FASTER)


def as_text(comparison: Comparison) -> str:
    lines = [f"old: {_builds(comparison.old)}", f"new: {_builds(comparison.new)}"]
    for title, rows in _sections(comparison).items():
        lines += ["", title]
        for requirement, platform, movement, *details in rows:
            lines.append(f"  {requirement} on {platform}: {movement}")
            lines += [f"      {detail}" for detail in details if detail]
    lines += ["", *_remarks(comparison), _headline(comparison)]
    return "".join(f"{one_line(line)}\n" for line in lines)


def as_markdown(comparison: Comparison) -> str:
    facts = [f"Old: {_builds(comparison.old)}", f"New: {_builds(comparison.new)}"]
    lines = [f"## {_headline(comparison)}", ""]
    lines += [f"- {escaped(each)}" for each in (*facts, *_remarks(comparison))]
    header = ("Requirement", "Platform", "Change", "Requires", "Test", "Why")
    for title, rows in _sections(comparison).items():
        lines += ["", f"### {title}", "", *table(header, rows)]
    return "".join(f"{line}\n" for line in lines)


def _headline(comparison: Comparison) -> str:
    regressions = counted(len(comparison.of(Kind.REGRESSION)), "regression")
    fixes = counted(len(comparison.of(Kind.FIX)), "fix", "fixes")
    return f"{comparison.verdict.upper()}: {regressions}, {fixes}, {comparison.compared} compared"


def _remarks(comparison: Comparison) -> list[str]:
    alone = {"old": comparison.only_old, "new": comparison.only_new}
    return [
        *(f"Results in the {side} run only: {count}" for side, count in alone.items() if count),
        *(f"Caution: {caution}" for caution in comparison.cautions),
        *(f"Incomplete: {problem}" for problem in comparison.problems),
    ]


def _builds(run: Run) -> str:
    described = [
        f"{build.version} on {build.platform} (sha256 {build.sha256[:12]})"
        for build in run.builds
        if build.name == "candidate"
    ]
    return ", ".join(described) or "no build"


def _sections(comparison: Comparison) -> dict[str, list[list[str]]]:
    return {
        f"{kind.value} ({len(changes)})": [_row(comparison.new, each) for each in changes]
        for kind in Kind
        if (changes := comparison.of(kind))
    }


def _row(run: Run, change: Change) -> list[str]:
    """For a fix, the reason is that of the failure which is gone."""
    old, latest = change.old, change.latest
    movement = " -> ".join(
        "absent" if not each else f"{each.seconds:.1f} s" if change.kind in _TIMED else each.outcome
        for each in (old, change.new)
    )
    if old and old.variant != latest.variant:
        movement += f", against {name_of(old.variant) or 'the default variant'}"
    told = old if old and latest.outcome == "passed" else latest
    requires, why = "", told.reference
    if not change.new:
        why = "the new run has no result for it"
    elif change.kind not in (*_TIMED, Kind.STILL_FAILING):
        requires = row.text if (row := run.requirements.get(latest.requirement)) else ""
        was = "was: " if told.message and told is not latest else ""
        why = f"{was}{first_line(told.message)}{f' ({why})' if why else ''}"
    return [latest.requirement, where(latest), movement, requires, latest.test, why]
