"""`summary.md`, for a CI job's summary page."""

import re
from pathlib import Path

from crosswind.model.platforms import PLATFORMS
from crosswind.model.results import Run
from crosswind.report.summary import abbreviate, headline, label, matrix_rows, troubles

_MAX_TROUBLES = 50


def escaped(text: str) -> str:
    """One line in which nothing is markup, a link, a mention or an emoji."""
    return re.sub(r"[\\`*_\[\]<>|&~$@#:]", r"\\\g<0>", " ".join(text.split()))


def write_markdown(run: Run, folder: Path) -> None:
    lines = [f"## Crosswind: {escaped(headline(run))}", ""]
    lines += [
        f"- {escaped(f'{build.name} {build.version} for {build.platform}, from {build.source}')}"
        for build in run.builds
    ]
    lines += [f"- Incomplete: {escaped(problem)}" for problem in run.problems]
    lines += [f"- Fixed known issue: {escaped(each)}" for each in run.fixed]
    lines += [
        "",
        f"| Requirements | {' | '.join(PLATFORMS)} |",
        "|---" * (len(PLATFORMS) + 1) + "|",
    ]
    for outcomes, names in matrix_rows(run):
        lines.append(
            f"| {escaped(abbreviate(names).replace(',', ', '))} | {' | '.join(outcomes)} |"
        )
    if found := troubles(run):
        lines += ["", "| Outcome | Requirement | Platform | What happened |", "|---" * 4 + "|"]
    for result in found[:_MAX_TROUBLES]:
        said = [result.reference, result.message[:500], *(f.summary for f in result.diagnosis[:2])]
        what = "<br>".join(escaped(each) for each in said if each)
        cells = (label(result), escaped(result.requirement), escaped(result.platform), what)
        lines.append(f"| {' | '.join(cells)} |")
    if len(found) > _MAX_TROUBLES:
        lines += ["", f"And {len(found) - _MAX_TROUBLES} more in results.json."]
    (folder / "summary.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
