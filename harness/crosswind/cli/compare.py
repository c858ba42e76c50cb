"""`crosswind compare`."""

from argparse import Namespace
from pathlib import Path

from crosswind.model.results import EXIT_STATUS, load_run
from crosswind.report.compare import compare
from crosswind.report.compare_views import as_markdown, as_text


def main(options: Namespace) -> int:
    comparison = compare(load_run(Path(options.old)), load_run(Path(options.new)))
    print((as_markdown if options.markdown else as_text)(comparison), end="")
    return EXIT_STATUS[comparison.verdict]
