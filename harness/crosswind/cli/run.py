"""`crosswind run`: pytest, set up for the shipped suites wherever they are installed."""

import os
from argparse import Namespace
from collections.abc import Sequence

import pytest

from crosswind.model import shipped
from crosswind.model.results import EXIT_USAGE
from crosswind.plugin.choices import run_choices
from crosswind.plugin.gate import PLUGIN


def run_pytest(arguments: Sequence[str]) -> int:
    # The configuration of whatever project the user stands in must not reach the suites.
    isolation = ["-c", os.devnull, f"--rootdir={shipped.ROOT}", "-p", "no:cacheprovider"]
    manner = ["--strict-markers", "--no-header", "--tb=short", "-q", "-rN"]
    manner += ["-W", "ignore::pytest.PytestAssertRewriteWarning"]
    serial = {"--pdb", "-s", "--collect-only", "--co"} & {*arguments}
    parallel = [] if serial else ["-n", "auto", "--dist=worksteal"]
    argv = ["-p", PLUGIN, "--crosswind-run", *isolation, *manner, *parallel, *arguments]
    status = int(pytest.main(argv))
    return EXIT_USAGE if status > pytest.ExitCode.INTERNAL_ERROR else status


def main(options: Namespace) -> int:
    # Bad input is one line, which it would not be once pytest had begun.
    run_choices(options)
    return run_pytest(options.arguments)
