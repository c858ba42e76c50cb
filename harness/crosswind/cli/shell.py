"""`crosswind shell`."""

import os
from argparse import Namespace

from crosswind.lab.registry import live_shells
from crosswind.model.errors import UsageError
from crosswind.model.files import suggest
from crosswind.system.cache import Cache


def main(options: Namespace) -> int:
    shells = live_shells(Cache())
    if options.host not in shells:
        fix = suggest(options.host, shells) if shells else "start a pool with `crosswind up single`"
        raise UsageError(f"no host {options.host!r} is up; {fix}")
    argv = [*shells[options.host], *(options.argv or ["bash"])]
    os.execvp(argv[0], argv)
