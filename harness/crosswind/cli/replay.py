"""`crosswind replay`: runs a saved plan again, or judges a saved history."""

import os
from argparse import Namespace
from pathlib import Path

from crosswind.chaos import own_classes
from crosswind.chaos.invariants import by_signature, judge_file
from crosswind.chaos.plan import PLAN_FILE, load_plan
from crosswind.chaos.trial import placements
from crosswind.cli.chaos import run_here
from crosswind.model.errors import NotApplicable, UsageError
from crosswind.model.history import HISTORY_FILE
from crosswind.model.platforms import Target
from crosswind.model.results import EXIT_STATUS
from crosswind.run.options import lab_settings

_MAX_LABS = 64
_MAX_TIMES = 1000


def _judge(path: Path) -> int:
    breaches, gaps = judge_file(path)
    for alike in by_signature(breaches).values():
        print(str(alike[0]) + (f" (and {len(alike) - 1} more)" if len(alike) > 1 else ""))
    if gaps:
        print(f"The history is incomplete: {'; '.join(gaps)}.")
    print(f"{len(breaches)} breach(es) of the invariants in {path}")
    return EXIT_STATUS["fail" if breaches else "incomplete" if gaps else "pass"]


def _check_plan(path: Path, options: Namespace) -> None:
    plan, settings = load_plan(path), lab_settings(options)
    hosts = placements(plan, settings, Target(settings.supply.usual_platform))
    try:
        settings.check_possible(hosts)
    except (NotApplicable, UsageError) as problem:
        raise UsageError(f"{path}: topology: {problem}") from None


def main(options: Namespace) -> int:
    for file in options.load:
        own_classes.load(Path(file))
    path = Path(options.file)
    if os.path.isdir(path):  # noqa: PTH112 - `Path.is_dir` raises for a name that is too long
        path /= HISTORY_FILE if options.judge else PLAN_FILE
    if options.judge or path.suffix == ".jsonl":
        return _judge(path)
    _check_plan(path, options)
    if not 1 <= options.times <= _MAX_TIMES:
        raise UsageError(f"--times: {options.times} is out of range; give 1 to {_MAX_TIMES}")
    if not 1 <= options.labs <= _MAX_LABS:
        raise UsageError(f"--labs: {options.labs} is out of range; give 1 to {_MAX_LABS}")
    arguments = list(options.arguments)
    arguments.remove(options.file)
    return run_here("replay.py", options, [*arguments, f"--crosswind-plan={path.resolve()}"])
