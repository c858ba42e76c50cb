"""`crosswind knockout`: measures reach if need be, and then tries each chosen function."""

import os
import secrets
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from crosswind.cli.run import run_pytest
from crosswind.knockout.drawing import draw, plain_returns, quickest_first, share_of
from crosswind.knockout.experiments import experiments
from crosswind.knockout.record import KnockoutRecord, Knockouts, line, load_knockouts, summary
from crosswind.knockout.search import Search
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.functions import Function, named
from crosswind.model.platforms import LINUX_X86_64
from crosswind.model.results import EXIT_USAGE, RESULTS_FILE, BuildRecord, Run, load_run
from crosswind.report.reach import Reached, reach_of
from crosswind.run.baseline import run_apart
from crosswind.run.flags import add_lab_options, as_typed, flags_of
from crosswind.run.folder import default_folder, lock_folder
from crosswind.run.options import lab_settings, progress
from crosswind.run.recording import UNFINISHED
from crosswind.run.shards import parse_shard

_LABS_FOR_A_CORE = 8
_MAX_LABS = 256


def main(options: Namespace) -> int:
    _check(options)
    shard = parse_shard(options.shard, None)
    out = Path(options.out) if options.out else default_folder(Path.cwd())
    with lock_folder(out):
        earlier = load_knockouts(out)
        run = _measured(options, out / "reach")
        reach, record = reach_of(run), _begun(options, _candidate(run), earlier)
        functions = share_of(_chosen(options, reach, record.seed), shard)
        callers = {each.function: set(each.tests) for each in reach if each.function in functions}
        search = Search(quickest_first(run), callers)
        for each in record.experiments:
            search.note(each.experiment, each.verdict)
        progress(f"knocking out {len(functions)} of the functions; resume with --out {out}")
        arguments = [each for each in run.options if each != "--reach"]
        labs = options.labs or min(_LABS_FOR_A_CORE * len(os.sched_getaffinity(0)), _MAX_LABS)
        record = _judged(record, search, functions, out)
        with closing(experiments(search, run_pytest, arguments, record.build, labs)) as ended:
            for each in ended:
                record.experiments.append(each)
                record = _judged(record, search, functions, out)
    print(*summary(record), f"Results: {out}", sep="\n")
    return 0


def _check(options: Namespace) -> None:
    if not options.functions and options.sample is None:
        raise UsageError("knockout: name a function, or draw some with --sample N")
    if options.sample is not None and options.sample < 1:
        raise UsageError(f"--sample: {options.sample} is out of range; give 1 or more")
    if options.labs is not None and not 1 <= options.labs <= _MAX_LABS:
        raise UsageError(f"--labs: {options.labs} is out of range; give 1 to {_MAX_LABS}")
    if options.shard and options.sample and options.seed is None:
        raise UsageError("--shard: every shard must draw the same sample; give --seed")
    if options.knock_out:
        raise UsageError("--knock-out: that is an option of `run`; name the function without it")
    if options.measured and (given := _run_arguments(options)):
        raise UsageError(f"{given[0]}: --from takes the options of the run that it names")


def _run_arguments(options: Namespace) -> list[str]:
    words = as_typed(options, [*flags_of(add_lab_options), "--profile"])
    for flag, expression in (("-k", options.keyword), ("-m", options.marker)):
        words += [flag, expression] if expression else []
    return words


def _measured(options: Namespace, own: Path) -> Run:
    folder = Path(options.measured or own)
    finished = (folder / RESULTS_FILE).exists() and UNFINISHED not in load_run(folder).problems
    if not options.measured and not finished:
        # A name that is mistyped should not cost a whole run.
        settings = lab_settings(options)
        for text in options.functions:
            named(text, settings.functions())
        progress("measuring which tests reach which functions")
        usual = ["--profile=release", "-k", LINUX_X86_64.name]
        arguments = ["run", *usual, *_run_arguments(options), "--reach", f"--out={folder}"]
        if run_apart("crosswind", arguments) == EXIT_USAGE:
            raise UsageError("knockout: reach could not be measured")
    run = load_run(folder)
    if not run.functions or run.knocked_out:
        raise UsageError(f"{folder}: give a run that had --reach, and nothing knocked out")
    if UNFINISHED in run.problems:
        raise HarnessError(f"the run in {folder} did not finish, so its reach is not known")
    return run


def _candidate(run: Run) -> BuildRecord:
    return next(b for b in run.builds if (b.name, b.platform) == ("candidate", LINUX_X86_64.name))


def _begun(options: Namespace, build: BuildRecord, earlier: Knockouts | None) -> Knockouts:
    if earlier and earlier.build.sha256 != build.sha256:
        raise UsageError(f"--out: it holds the knockouts of {earlier.build.source}; give another")
    seed = earlier.seed if earlier else secrets.randbelow(10**6)
    record = earlier or Knockouts(build=build, seed=seed)
    return record if options.seed is None else record.model_copy(update={"seed": options.seed})


def _chosen(options: Namespace, reach: Sequence[Reached], seed: int) -> list[Function]:
    plain, watched = plain_returns(), [each.function for each in reach]
    chosen = [each for text in options.functions for each in named(text, watched)]
    for each in chosen:
        if each.bare_name not in plain:
            progress(f"{each} may return a pointer or an object, and a crash would prove little")
    if options.sample:
        progress(f"drawing with --seed {seed}")
        chosen += draw(reach, plain, options.sample, seed)
    return list(dict.fromkeys(chosen))


def _judged(record: Knockouts, search: Search, functions: list[Function], out: Path) -> Knockouts:
    """Saves the record with each function's standing, and tells of those that are new."""
    knockouts = [
        KnockoutRecord(
            **each._asdict(),
            outcome=search.standing(each),
            reached_by=search.reached_by(each),
            caught_by=search.catcher(each) or "",
        )
        for each in functions
    ]
    for each in knockouts:
        if each.outcome != "undecided" and each not in record.knockouts:
            progress(line(each))
    record = record.model_copy(update={"knockouts": knockouts})
    record.save(out)
    return record
