"""`crosswind chaos`: the chaos suite, on one pool."""

from argparse import Namespace
from collections.abc import Sequence

from crosswind.cli.run import run_pytest
from crosswind.model import shipped
from crosswind.run.options import lab_settings


def run_here(module: str, options: Namespace, arguments: Sequence[str]) -> int:
    """In this process, which Ctrl-C reaches, and for one platform, since the pool mixes them."""
    platform = lab_settings(options).supply.usual_platform
    test = str(shipped.SUITES / "chaos" / module)
    return run_pytest([test, "-k", platform.name, "-n0", "--crosswind-trials", *arguments])


def main(options: Namespace) -> int:
    return run_here("test_chaos.py", options, options.arguments)
