"""`report.html`: one page with no script, which loads nothing."""

import time
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from crosswind.model.platforms import PLATFORMS
from crosswind.model.results import Result, Run
from crosswind.model.verdict import cells
from crosswind.report import story
from crosswind.report.sequence import Diagram, diagram
from crosswind.report.summary import headline, label, natural, troubles

#: A build that fails everything must still give a page that a browser can open.
_MAX_STORIES = 60
_LOG_LINES = 400


@dataclass
class _Case:
    """One test that did not pass, for all the requirements that it checks."""

    anchor: str
    result: Result
    requirements: list[str] = field(default_factory=list)
    diagram: Diagram | None = None
    logs: list[story.MergedLine] = field(default_factory=list)
    has_evidence: bool = False


def _cases(run: Run, folder: Path) -> dict[str, _Case]:
    cases: dict[str, _Case] = {}
    for result in troubles(run):
        if result.outcome != "not-run":
            case = cases.setdefault(result.test, _Case(f"test-{len(cases) + 1}", result))
            case.requirements.append(result.requirement)
    for number, case in enumerate(cases.values()):
        if evidence := story.evidence_folder(case.result, folder):
            case.has_evidence = True
            if number < _MAX_STORIES:
                case.diagram = diagram(story.moments(evidence))
                case.logs = story.merged_logs(evidence, _LOG_LINES)
    return cases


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
    environment.filters.update(label=label, clock=_clock)
    worst = cells(run.results)
    page = environment.get_template("report.html.jinja").render(
        run=run,
        headline=headline(run),
        started=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(run.started)),
        platforms=list(PLATFORMS),
        requirements=sorted({requirement for requirement, _ in worst}, key=natural),
        cells=worst,
        cases=_cases(run, folder),
        missing=[each for each in troubles(run) if each.outcome == "not-run"],
        repeat=lambda result: story.repeat_command(run, result),
    )
    (folder / "report.html").write_text(page, encoding="utf-8", errors="replace")
