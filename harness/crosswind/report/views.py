"""Writes every view of a run into its folder."""

from pathlib import Path

from crosswind.model.results import Run
from crosswind.report.allure import RESULTS, write_allure
from crosswind.report.html import write_html
from crosswind.report.junit import write_junit
from crosswind.report.markdown import write_markdown
from crosswind.report.reach import REACH_FILE, write_reach
from crosswind.report.trials import TRIALS_FILE, write_trials
from crosswind.report.wording import one_line

_VIEWS = {
    "junit.xml": write_junit,
    TRIALS_FILE: write_trials,
    "summary.md": write_markdown,
    "report.html": write_html,
    RESULTS: write_allure,
    REACH_FILE: write_reach,
}


def write_views(run: Run, folder: Path) -> list[str]:
    """Returns a sentence for each view that could not be written."""
    lost = []
    for name, write in _VIEWS.items():
        try:
            write(run, folder)
        except Exception as error:  # noqa: BLE001 - whatever costs one view must not cost the rest
            lost.append(one_line(f"cannot write {folder / name}: {type(error).__name__}: {error}"))
    return lost
