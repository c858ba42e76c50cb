"""Writes every view of a run into its folder."""

from pathlib import Path

from crosswind.model.results import Run
from crosswind.report.allure import write_allure
from crosswind.report.html import write_html
from crosswind.report.junit import write_junit
from crosswind.report.markdown import write_markdown
from crosswind.report.trials import write_trials


def write_views(run: Run, folder: Path) -> None:
    write_junit(run, folder)
    write_trials(run, folder)
    write_markdown(run, folder)
    write_html(run, folder)
    write_allure(run, folder)
