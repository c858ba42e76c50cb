"""The end of a run in the terminal: the table, what did not pass, and last the verdict."""

import io
from collections.abc import Iterator

from crosswind.model.results import Run
from crosswind.report import headline, tally
from crosswind.report.repeat import repeat_command
from crosswind.report.troubles import Group, Troubles, troubles
from crosswind.report.wording import counted, first_line, listed, one_line

_MAX_GROUPS = 10
_COLOURS = {"failed": "bold red", "known": "cyan", "passed": "green", "": "dim"}


def summary(run: Run, *, colour: bool = False, width: int = 120) -> list[str]:
    """Only the table is fitted to `width`: a sentence stays on one line, for scripts to search."""
    found = troubles(run)
    paragraphs = [
        *_paragraphs(run, found.failures),
        *_paragraphs(run, found.missing),
        [*headline.builds(run), *_excused(found), *headline.remarks(run)],
    ]
    lines = [line for paragraph in paragraphs if paragraph for line in (*paragraph, "")]
    table = _table(tally.table(run), colour, width)
    return [*table, "", *map(one_line, [*lines, headline.headline(run)])]


def _table(counted_tests: tally.Table, colour: bool, width: int) -> list[str]:
    # Every worker imports this module, and none of them draws.
    from rich import box, console, table, text  # noqa: PLC0415

    def cell(counts: dict[str, int]) -> text.Text:
        parts = [
            text.Text(said, _COLOURS.get(name, "yellow")) for said, name in tally.phrases(counts)
        ]
        return text.Text(", ").join(parts)

    drawn = table.Table(box=box.MARKDOWN, show_edge=False, pad_edge=False)
    for heading in ("suite", *counted_tests.platforms):
        drawn.add_column(text.Text(one_line(heading)), overflow="fold")
    for suite, row in counted_tests.rows.items():
        drawn.add_row(text.Text(one_line(suite)), *map(cell, row))
    if len(counted_tests.rows) > 1:
        drawn.add_row(text.Text("all suites", "bold"), *map(cell, counted_tests.total))
    screen = io.StringIO()
    console.Console(file=screen, force_terminal=colour, width=width, height=25).print(drawn)
    return [line.rstrip() for line in screen.getvalue().splitlines()]


def _paragraphs(run: Run, groups: list[Group]) -> Iterator[list[str]]:
    for group in groups[:_MAX_GROUPS]:
        yield [group.sentence, *(f"    {line}" for line in _details(run, group) if line)]
    if rest := sum(len(group.tests) for group in groups[_MAX_GROUPS:]):
        yield [f"report.html has {counted(rest, 'more test')} like these."]


def _details(run: Run, group: Group) -> Iterator[str]:
    first = group.first
    ran = first.outcome != "not-run"
    if ran and (row := run.requirements.get(first.requirement)):
        yield f"{first.requirement} requires: {row.text}"
    yield f"{'What happened' if ran else 'The reason'}: {first_line(first.message)}"
    yield from (f"Diagnosis: {finding.summary}" for finding in first.diagnosis[:1])
    yield from group.resemblances
    if ran:
        yield f"To repeat {'it' if len(group.tests) == 1 else 'one'}: {repeat_command(run, first)}"


def _excused(found: Troubles) -> Iterator[str]:
    if found.known:
        number = counted(sum(len(group.tests) for group in found.known), "test")
        references = listed(sorted(group.first.reference for group in found.known))
        yield f"{number} met a known issue, which fails nothing: {references}."
    if found.inapplicable:
        number = counted(sum(len(group.tests) for group in found.inapplicable), "test")
        largest = found.inapplicable[0]
        which = f" for {len(largest.tests)} of them" * (len(found.inapplicable) > 1)
        reason = first_line(largest.first.message).rstrip(".")
        yield f"{number} did not apply, and did not run. The reason{which}: {reason}."
