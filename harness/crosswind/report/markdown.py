"""`summary.md`, for a CI job's summary page."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from crosswind.model.results import Run
from crosswind.report import headline, tally
from crosswind.report.repeat import repeat_command
from crosswind.report.troubles import left_off, troubles
from crosswind.report.wording import legible, one_line

_MAX_GROUPS = 50


def escaped(text: str) -> str:
    """One line in which nothing is markup, a link, a mention or an emoji."""
    return re.sub(r"[\\`*_\[\]<>|&~$@#:]", r"\\\g<0>", " ".join(legible(text).split()))


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    headings = list(header)
    for row in (headings, ["---"] * len(headings), *rows):
        yield f"| {' | '.join(map(escaped, row))} |"


def write_markdown(run: Run, folder: Path) -> None:
    found = troubles(run)
    lines = [f"## Crosswind: {escaped(headline.headline(run))}", ""]
    for counts in tally.tables(run):
        rows = [
            [name, *(", ".join(said for said, _ in tally.phrases(cell)) for cell in row)]
            for name, row in counts.rows
        ]
        lines += [*table([counts.heading.title(), *counts.platforms], rows), ""]
    lines += [f"- {escaped(each)}" for each in (*headline.builds(run), *headline.remarks(run))]
    for title, groups in (
        ("Failures", found.failures),
        ("Required, and not run", found.missing),
        ("Known issues", found.known),
        ("Not required, and not run", found.inapplicable),
    ):
        lines += ["", f"### {title}", ""] if groups else []
        for group in groups[:_MAX_GROUPS]:
            lines += [f"- **{escaped(group.sentence)}**"]
            lines += [f"  - {escaped(each)}" for each in group.details(run)]
            if groups is found.failures:
                # Its one line starts with a word, so nothing in it can close the fence.
                lines += ["  ```sh", f"  {one_line(repeat_command(run, group.first))}", "  ```"]
        lines += [f"- {each}" for each in left_off(groups[_MAX_GROUPS:])]
    (folder / "summary.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
