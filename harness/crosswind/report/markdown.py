"""`summary.md`, for a CI job's summary page."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from crosswind.model.results import Run
from crosswind.report import headline, tally
from crosswind.report.repeat import repeat_command
from crosswind.report.troubles import Group, troubles
from crosswind.report.wording import counted, first_line, legible, one_line

_MAX_GROUPS = 50


def escaped(text: str) -> str:
    """One line in which nothing is markup, a link, a mention or an emoji."""
    return re.sub(r"[\\`*_\[\]<>|&~$@#:]", r"\\\g<0>", " ".join(legible(text).split()))


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    headings = list(header)
    for row in (headings, ["---"] * len(headings), *rows):
        yield f"| {' | '.join(map(escaped, row))} |"


def _tally(run: Run) -> Iterator[str]:
    counts = tally.table(run)
    rows = [*counts.rows.items(), *[("all suites", counts.total)] * (len(counts.rows) > 1)]
    cells = [
        [suite, *(", ".join(said for said, _ in tally.phrases(cell)) for cell in row)]
        for suite, row in rows
    ]
    return table(["Suite", *counts.platforms], cells)


def _failure(run: Run, group: Group) -> Iterator[str]:
    first = group.first
    yield from (f"**{escaped(group.sentence)}**", "")
    row = run.requirements.get(first.requirement)
    said = [f"{first.requirement} requires: {row.text}"] if row else []
    said += [f"What happened: {first.message[:500]}"]
    said += [f"Diagnosis: {finding.summary}" for finding in first.diagnosis[:2]]
    yield from (f"- {escaped(each)}" for each in (*said, *group.resemblances))
    # Its one line starts with a word, so nothing in it can close the fence.
    yield from ("", "```sh", one_line(repeat_command(run, first)), "```", "")


def _unrun(_: Run, group: Group) -> Iterator[str]:
    needed = "" if group.first.required else " That was not required."
    yield f"- {escaped(f'{group.sentence}{needed} The reason: {first_line(group.first.message)}')}"


def _known(_: Run, group: Group) -> Iterator[str]:
    yield f"- {escaped(f'{group.sentence} It is {group.first.reference}.')}"


def write_markdown(run: Run, folder: Path) -> None:
    lines = [f"## Crosswind: {escaped(headline.headline(run))}", "", *_tally(run), ""]
    lines += [f"- {escaped(each)}" for each in (*headline.builds(run), *headline.remarks(run))]
    found = troubles(run)
    for title, groups, tell in (
        ("Failures", found.failures, _failure),
        ("What did not run", [*found.missing, *found.inapplicable], _unrun),
        ("Known issues", found.known, _known),
    ):
        lines += ["", f"### {title}", ""] if groups else []
        lines += [line for group in groups[:_MAX_GROUPS] for line in tell(run, group)]
        if rest := sum(len(group.tests) for group in groups[_MAX_GROUPS:]):
            lines += ["", f"report.html has {counted(rest, 'more test')} like these."]
    (folder / "summary.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
