"""`report.html`: one page with no script, which loads nothing."""

import time
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from crosswind.model.results import Result, Run
from crosswind.model.variants import rank
from crosswind.model.verdict import cells
from crosswind.report import headline, reach, story, tally
from crosswind.report.repeat import repeat_command
from crosswind.report.sequence import Diagram, diagram
from crosswind.report.troubles import Group, troubles
from crosswind.report.wording import legible

#: A build that fails everything must still give a page that a browser can open.
_MAX_STORIES = 60
_LOG_LINES = 400
_FOR_TOOLS = ("*/core*", "*/sanitizer.*", "*.pcap")


@dataclass(frozen=True)
class _Account:
    """What the page shows of one test that ran and did not pass."""

    anchor: str
    #: Its evidence folder, and then the files in it that a debugger or Wireshark opens.
    links: list[str]
    diagram: Diagram | None = None
    logs: list[story.MergedLine] = field(default_factory=list)


def _accounts(groups: list[Group], folder: Path) -> dict[str, _Account]:
    """The first test of every group is drawn before the second of any."""
    ranked = [(n, test.result) for group in groups for n, test in enumerate(group.tests)]
    results = [result for _, result in sorted(ranked, key=lambda each: each[0])]
    return {each.test: _account(number, each, folder) for number, each in enumerate(results, 1)}


def _account(number: int, result: Result, folder: Path) -> _Account:
    anchor, evidence = f"test-{number}", story.evidence_folder(result, folder)
    if not evidence:
        return _Account(anchor, [])
    files = [path for pattern in _FOR_TOOLS for path in sorted(evidence.glob(pattern))]
    links = [
        f"{result.evidence}/{name}" for name in ("", *(f.relative_to(evidence) for f in files))
    ]
    if number > _MAX_STORIES:
        return _Account(anchor, links)
    drawn = diagram(story.moments(evidence))
    return _Account(anchor, links, drawn, story.merged_logs(evidence, _LOG_LINES))


def _own_timers(run: Run) -> list[list[Result]]:
    """The tests that set timers of their own, with those that set the same ones together."""
    alike: dict[str, list[Result]] = {}
    for result in (each.result for each in tally.tests_of(run) if each.result.timers):
        alike.setdefault(repr(result.timers), []).append(result)
    return list(alike.values())


def _matrix(run: Run) -> dict[tuple[str, str], dict[str, Result]]:
    """The cells of each requirement and platform by variant. The run's own has no name."""
    matrix: dict[tuple[str, str], dict[str, Result]] = {}
    ordered = sorted(cells(run.results).items(), key=lambda cell: rank(cell[0][2]))
    for (requirement, platform, variant), result in ordered:
        name = "" if result.variant == run.variant else variant or tally.DEFAULT_VARIANT
        matrix.setdefault((requirement, platform), {})[name] = result
    return matrix


def _clock(seconds: float) -> str:
    return f"{time.strftime('%H:%M:%S', time.gmtime(seconds))}.{int(seconds % 1 * 1000):03}"


def write_html(run: Run, folder: Path) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        label=tally.label, phrases=tally.phrases, clock=_clock, legible=legible
    )
    matrix, found = _matrix(run), troubles(run)
    page = environment.get_template("report.html.jinja").render(
        run=run,
        scope=headline.scope(run),
        outcome=headline.outcome(run),
        builds=headline.builds(run),
        remarks=headline.remarks(run),
        started=time.strftime("%Y-%m-%d at %H:%M UTC", time.gmtime(run.started)),
        tables=tally.tables(run),
        troubles=found,
        accounts=_accounts([*found.failures, *found.known], folder),
        requirements=sorted({requirement for requirement, _ in matrix}, key=tally.natural),
        matrix=matrix,
        reach=reach.halves(run),
        own_timers=_own_timers(run),
        repeat=lambda result: repeat_command(run, result),
    )
    (folder / "report.html").write_text(legible(page), encoding="utf-8")
