"""The end of a run in the terminal: the table, what did not pass, and last the verdict."""

from collections.abc import Iterator

from crosswind.model.results import Run
from crosswind.report import headline, tally
from crosswind.report.repeat import repeat_command
from crosswind.report.troubles import Group, Troubles, left_off, troubles
from crosswind.report.wording import counted, first_line, listed, one_line

_MAX_GROUPS, _MAX_REFERENCES = 10, 4
#: A log has no edge to fold the table at.
_LOG_WIDTH = 200
_COLOURS = {"failed": "bold red", "known": "cyan", "passed": "green", "": "dim"}


def summary(run: Run) -> list[str]:
    """Only the table is fitted to the screen: a sentence is one line, for scripts to search."""
    found = troubles(run)
    lines = [*_paragraphs(run, found.failures), *_paragraphs(run, found.missing)]
    lines += [*headline.builds(run), *_excused(found), *headline.remarks(run)]
    drawn = [line for each in tally.tables(run) for line in _table(each)]
    return [*drawn, "", *map(one_line, [*lines, "", headline.headline(run)])]


def _table(counts: tally.Table) -> list[str]:
    # Every worker imports this module, and none of them draws.
    from rich import box, console, table, text  # noqa: PLC0415

    def cell(phrases: list[tuple[str, str]]) -> text.Text:
        return text.Text(", ").join(text.Text(p, _COLOURS.get(of, "yellow")) for p, of in phrases)

    drawn = table.Table(box=box.ROUNDED)
    for heading in (counts.heading, *counts.platforms):
        drawn.add_column(text.Text(one_line(heading)), overflow="fold")
    for name, row in counts.rows:
        drawn.add_row(text.Text(one_line(name)), *map(cell, map(tally.phrases, row)))
    screen = console.Console(width=None if console.Console().is_terminal else _LOG_WIDTH)
    with screen.capture() as captured:
        screen.print(drawn)
    return captured.get().splitlines()


def _paragraphs(run: Run, groups: list[Group]) -> Iterator[str]:
    for group in groups[:_MAX_GROUPS]:
        yield group.sentence
        yield from (f"    {line}" for line in group.details(run))
        if group.first.outcome != "not-run":
            yield from [f"    Evidence: {group.first.evidence}"] * bool(group.first.evidence)
            which = "it" if len(group.tests) == 1 else "one"
            yield f"    To repeat {which}: {repeat_command(run, group.first)}"
        yield ""
    yield from left_off(groups[_MAX_GROUPS:])


def _excused(found: Troubles) -> Iterator[str]:
    if found.known:
        number = counted(sum(len(group.tests) for group in found.known), "test")
        references = listed((group.first.reference for group in found.known), _MAX_REFERENCES)
        yield f"{number} met a known issue, which fails nothing: {references}."
    if found.inapplicable:
        number = counted(sum(len(group.tests) for group in found.inapplicable), "test")
        largest = found.inapplicable[0]
        which = f" for {len(largest.tests)} of them" * (len(found.inapplicable) > 1)
        reason = first_line(largest.first.message).rstrip(".")
        yield f"{number} did not apply, and did not run. The reason{which}: {reason}."
