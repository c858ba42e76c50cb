"""`crosswind report`."""

from argparse import Namespace
from pathlib import Path

from crosswind.model.errors import HarnessError
from crosswind.model.results import load_run
from crosswind.report.allure_page import render_allure
from crosswind.report.summary import summary
from crosswind.report.views import write_views


def main(options: Namespace) -> int:
    folder = Path(options.folder)
    run = load_run(folder)
    # A folder that is used again keeps its earlier runs.
    kept = sorted(folder.glob("earlier/*"), key=lambda each: (len(each.name), each.name))
    earlier = kept[-1] if kept else None
    if options.history:
        load_run(earlier := Path(options.history))
    lost = write_views(run, folder)
    print("\n".join(summary(run)))
    if lost:
        raise HarnessError("; ".join(lost))
    print(f"Report: {folder / 'report.html'}")
    if options.allure or options.history:
        print(f"Allure: {render_allure(folder, earlier)}")
    return 0
