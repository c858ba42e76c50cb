"""`crosswind sweep`: the sweep suite, and then its grid."""

from argparse import Namespace

from crosswind.cli.run import run_pytest
from crosswind.model import shipped
from crosswind.plugin.choices import run_choices


def main(options: Namespace) -> int:
    run_choices(options)
    return run_pytest([str(shipped.SUITES / "sweep"), "--crosswind-trials", *options.arguments])
