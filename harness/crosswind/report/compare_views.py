"""A comparison in words, for the terminal and as Markdown."""

import re

from crosswind.model.results import Run
from crosswind.report.compare import Change, Comparison, Kind
from crosswind.report.markdown import escaped

_MESSAGE_LIMIT = 300
_WITHOUT_DETAIL = (Kind.SLOWER, Kind.FASTER, Kind.STILL_FAILING)


def as_text(comparison: Comparison) -> str:
    lines = [f"old: {_builds(comparison.old)}", f"new: {_builds(comparison.new)}"]
    for kind in Kind:
        if changes := comparison.of(kind):
            lines += ["", f"{kind.value} ({len(changes)})"]
        for change in changes:
            new = change.new
            lines.append(f"  {new.requirement} on {new.platform}: {_movement(change)}")
            details = (_wording(comparison, change), new.test, _reason(change))
            lines += [f"      {detail}" for detail in details if detail]
    lines += ["", *_remarks(comparison), _headline(comparison)]
    # Messages quote logs, whose escape sequences must not reach a terminal.
    return "".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line) + "\n" for line in lines)


def as_markdown(comparison: Comparison) -> str:
    facts = [f"Old: {_builds(comparison.old)}", f"New: {_builds(comparison.new)}"]
    lines = [f"## {_headline(comparison)}", ""]
    lines += [f"- {escaped(each)}" for each in (*facts, *_remarks(comparison))]
    for kind in Kind:
        if changes := comparison.of(kind):
            lines += ["", f"### {kind.value} ({len(changes)})", ""]
            lines += ["| Requirement | Platform | Change | Test | Why |", "|---|---|---|---|---|"]
        for change in changes:
            new = change.new
            named = ": ".join(filter(None, (new.requirement, _wording(comparison, change))))
            row = (named, new.platform, _movement(change), new.test, _reason(change))
            lines.append(f"| {' | '.join(map(escaped, row))} |")
    return "".join(f"{line}\n" for line in lines)


def _headline(comparison: Comparison) -> str:
    regressions, fixes = len(comparison.of(Kind.REGRESSION)), len(comparison.of(Kind.FIX))
    return (
        f"{comparison.verdict.upper()}: {regressions} regression{'s' * (regressions != 1)}, "
        f"{fixes} fix{'es' * (fixes != 1)}, {comparison.compared} compared"
    )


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


def _movement(change: Change) -> str:
    old, new = change.old, change.new
    if old and change.kind in (Kind.SLOWER, Kind.FASTER):
        return f"{old.seconds:.1f} s -> {new.seconds:.1f} s"
    return f"{old.outcome if old else 'absent'} -> {new.outcome}"


def _wording(comparison: Comparison, change: Change) -> str:
    row = comparison.new.requirements.get(change.new.requirement)
    return row.text if row and change.kind not in _WITHOUT_DETAIL else ""


def _reason(change: Change) -> str:
    """The failure's first line: for a fix, that of the failure which is gone."""
    told = change.old if change.old and change.new.outcome == "passed" else change.new
    if change.kind in _WITHOUT_DETAIL:
        return told.reference
    message = told.message.strip().partition("\n")[0]
    if len(message) > _MESSAGE_LIMIT:
        message = f"{message[:_MESSAGE_LIMIT]}..."
    was = "was: " if message and told is not change.new else ""
    return f"{was}{message} ({told.reference})" if told.reference else f"{was}{message}"
