"""Reads the command line. A subcommand's module is loaded only to run it, so help is quick."""

import argparse
import importlib
import io
import signal
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

from crosswind.model.errors import HarnessError, UsageError, Violation
from crosswind.run.flags import (
    add_knockout_options,
    add_lab_options,
    add_replay_options,
    add_run_options,
)

_EPILOG = "exit status: 0 pass, 1 HTCondor failed a requirement, 2 bad input, 3 incomplete"
#: These hand the options that they do not know to pytest.
_WITH_PYTEST = {"run", "bisect", "sweep", "chaos", "replay"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        print(f"crosswind {importlib.import_module('importlib.metadata').version('crosswind')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    about = "Does this HTCondor build still work when the network misbehaves?"
    parser = _Parser(prog="crosswind", description=about, epilog=_EPILOG)
    parser.add_argument("--version", action=_Version, nargs=0, help="print Crosswind's version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, text: str) -> argparse.ArgumentParser:
        """It is carried out by `main(options)` in the module of its name."""
        return commands.add_parser(
            name, help=text, description=text, epilog=_EPILOG, allow_abbrev=False
        )

    setup = command("setup", "prepare builds and tools in the cache")
    add_lab_options(setup.add_argument)
    setup.add_argument("--all", action="store_true", help="also what only `release` needs")
    setup.add_argument("--refresh", action="store_true", help="look for newer Debian packages")

    doctor = command("doctor", "say what this machine can run, and the remedy for what it cannot")
    add_lab_options(doctor.add_argument)

    run = command("run", "run the suites and give the verdict; other options go to pytest")
    add_lab_options(run.add_argument)
    add_run_options(run.add_argument)
    run.add_argument("--count", metavar="N", help="repeat each test, and say how often it failed")

    sweep = command("sweep", "aim every fault at every protocol step, and print the grid")
    chaos = command("chaos", "apply a seeded plan of overlapping faults to a busy, mixed pool")
    replay = command("replay", "run a saved failure again, shrink it, or judge its history")
    replay.add_argument("file", metavar="FILE", help="a plan.toml, a history.jsonl or their folder")
    replay.add_argument("--judge", action="store_true", help="judge the history; start nothing")
    add_replay_options(replay.add_argument)
    for each in (sweep, chaos, replay):
        add_lab_options(each.add_argument)
        add_run_options(each.add_argument)

    bisect = command("bisect", "name the first of several builds whose verdict differs")
    bisect.usage = "%(prog)s SOURCE SOURCE... [--out DIR] [the selection and options of `run`]"
    bisect.add_argument("--out", metavar="DIR", help="where each build's results go")

    knockout = command("knockout", "disable one function at a time, and say if the suites notice")
    add_knockout_options(knockout.add_argument)
    add_lab_options(knockout.add_argument)

    up = command("up", "keep a pool running, with a shell on any host")
    up.add_argument("topology", metavar="TOPOLOGY", help="a shipped name or a file")
    up.add_argument("--check", action="store_true", help="print it, and what --config comes to")
    up.add_argument("--platform", help="for hosts that name none; default linux-x86_64")
    add_lab_options(up.add_argument)

    shell = command("shell", "open a shell, or run a command, on a host of `up` or `--hold`")
    shell.add_argument("host", metavar="HOST")
    shell.add_argument("argv", nargs=argparse.REMAINDER, metavar="COMMAND")

    compare = command("compare", "list the regressions and fixes between two runs")
    compare.add_argument("old", metavar="OLD_DIR")
    compare.add_argument("new", metavar="NEW_DIR")
    compare.add_argument("--markdown", action="store_true", help="print it as Markdown")

    diagnose = command("diagnose", "name the cause of a failure from daemon logs")
    diagnose.add_argument("paths", nargs="+", metavar="PATH", help="logs, archives, a run, or -")
    diagnose.add_argument("--since", metavar="TIME", help="such as '2026-03-14 09:30', or 12h")
    diagnose.add_argument("--dates", choices=("month-first", "day-first"), help="of 04/03/26")
    diagnose.add_argument(
        "--causes", action="append", default=[], metavar="FILE", help="a site's own causes"
    )
    diagnose.add_argument("--json", action="store_true", help="print the findings as JSON")

    report = command("report", "write a run's HTML, Markdown, JUnit and Allure files again")
    report.add_argument("folder", metavar="DIR")
    report.add_argument("--allure", action="store_true", help="also render allure.html")
    report.add_argument("--history", metavar="OLD_DIR", help="render it with this run's history")

    merge = command("merge", "join the shards of a run, and give its verdict")
    merge.add_argument("folders", nargs="+", metavar="DIR", help="each shard's --out folder")
    merge.add_argument("--out", required=True, metavar="DIR", help="where the whole run goes")

    clean = command("clean", "remove what dead runs left")
    clean.add_argument(
        "--builds", action="store_true", help="also the cached installs of your own Linux builds"
    )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        parser = _parser()
        options, unknown = parser.parse_known_args(arguments)
        if unknown and options.command not in _WITH_PYTEST:
            fix = f"see `crosswind {options.command} --help`"
            raise UsageError(f"unrecognized arguments: {' '.join(unknown)}; {fix}")
        if options.command in _WITH_PYTEST:
            importlib.import_module("crosswind.run.bytecode").keep_bytecode()
        options.arguments = arguments[arguments.index(options.command) + 1 :]
        return int(importlib.import_module(f"crosswind.cli.{options.command}").main(options))
    except UsageError as error:
        return _complain(error, 2)
    except Violation as error:
        return _complain(error, 1)
    except (HarnessError, OSError) as error:
        return _complain(error, 3)
    except KeyboardInterrupt:
        return _complain("interrupted", 3)
    except Exception:  # noqa: BLE001 - left to Python, the status would say that HTCondor failed
        return _complain(f"this is a fault of Crosswind's own:\n{traceback.format_exc()}", 3)


def _complain(problem: object, status: int) -> int:
    print(f"crosswind: {problem}", file=sys.stderr)
    return status
