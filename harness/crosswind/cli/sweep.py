"""`crosswind sweep`: the sweep suite, and then its grid."""

from argparse import Namespace

from crosswind.cli.run import run_pytest
from crosswind.model import shipped


def main(options: Namespace) -> int:
    return run_pytest([str(shipped.SUITES / "sweep"), "--crosswind-trials", *options.arguments])
