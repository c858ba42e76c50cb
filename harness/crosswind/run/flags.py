"""The options that `crosswind` and pytest share. Importing this module must stay cheap."""

import argparse
from collections.abc import Callable
from typing import Any

#: argparse's `add_argument`, or pytest's `addoption`.
Add = Callable[..., Any]


def add_lab_options(add: Add) -> None:
    """What any command that starts a lab takes. `options.lab_settings` reads them."""
    add(
        "--build",
        action="append",
        default=[],
        metavar="[NAME=]SOURCE",
        help="the HTCondor to test; NAME is candidate (default debian:trixie) or previous",
    )
    add(
        "--base",
        metavar="debian:SUITE",
        help="the system to install your own Linux builds on; default the one each was built for",
    )
    add(
        "--replace",
        action="append",
        default=[],
        metavar="FILE",
        help="a rebuilt program or library, laid over the candidate's file of that name",
    )
    add(
        "--config",
        action="append",
        default=[],
        metavar="[ROLE=]FILE",
        help="your site's HTCondor configuration, for every host or for one role",
    )
    add(
        "--set",
        action="append",
        default=[],
        metavar="[ROLE:]KNOB=VALUE",
        help="one knob, as the last --config would set it",
    )
    add(
        "--slowdown",
        type=float,
        metavar="N",
        help="wait N times as long for everything, for a slow build; default 1",
    )
    add("--network", metavar="ipv4|ipv6|dual", help="the lab's address families; default ipv4")
    add(
        "--security",
        metavar="idtokens|ssl|password|kerberos|host",
        help="how daemons authenticate; default idtokens",
    )
    add(
        "--timers",
        metavar="short|default",
        help="default: leave HTCondor's timers alone, and speed up the pool's clock",
    )
    add("--real-time", action="store_true", help="skip no time in tests that are marked pool_time")
    add("--pcap", action="store_true", help="add the router's traffic to the evidence")
    add("--reach", action="store_true", help="record which functions of the daemons are called")
    add(
        "--knock-out",
        action="append",
        default=[],
        metavar="[PROGRAM:]FUNCTION",
        help="make a function of the daemons return at once",
    )
    add("--site", metavar="FILE", help="your own machines and disk images")
    add(
        "--runtime",
        metavar="namespace|container",
        help="what hosts are made of (default: namespaces if possible, else containers)",
    )


def add_run_options(add: Add) -> None:
    add(
        "--profile",
        metavar="smoke|release|nightly",
        help="default smoke; with -m, -k or a path, that selection from every suite",
    )
    add("--out", metavar="DIR", help="where the results go; default reports/runs/TIME")
    add(
        "--require-platform",
        action="append",
        default=[],
        metavar="PLATFORM",
        help="the run is incomplete unless this platform is tested",
    )
    add(
        "--baseline",
        action="append",
        default=[],
        metavar="SOURCE",
        help="run this build first, and fail only on regressions from it",
    )
    add("--shard", metavar="I/N", help="run one of N parts, which `crosswind merge` joins")
    add("--shard-durations", metavar="DIR", help="an earlier run, by whose times shards balance")
    add("--known-issues", metavar="FILE|none", help="replaces the shipped list")
    add("--strict-known", action="store_true", help="fail when a known issue no longer fails")
    add(
        "--requirements",
        action="append",
        default=[],
        metavar="FILE",
        help="a catalogue of your own requirements, added to the shipped one",
    )
    add("--keep-evidence", action="store_true", help="keep the logs of passing tests too")
    add("--hold", action="store_true", help="keep the first failed lab for `crosswind shell`")
    add("--seed", type=int, metavar="N", help="of the chaos plan; default a new one")
    add("--minutes", type=float, default=10.0, metavar="M", help="of chaos; default 10")
    add("--corpus", metavar="DIR", help="has chaos search, and keep its best plans here")


def add_replay_options(add: Add) -> None:
    add("--times", type=int, default=3, metavar="N", help="how often to run it; default 3")
    add("--shrink", action="store_true", help="cut it down, and write it out as a test")
    add("--load", action="append", default=[], metavar="FILE", help="a file of your own classes")
    add("--labs", type=int, default=3, metavar="N", help="how many run at once; default 3")


def add_knockout_options(add: Add) -> None:
    add("functions", nargs="*", metavar="[PROGRAM:]FUNCTION", help="such as startd:Claim::alive")
    add("--sample", type=int, metavar="N", help="draw N functions that are reached and in scope")
    add("--seed", type=int, metavar="S", help="of the sample; default a new one")
    add("--shard", metavar="I/N", help="take one of N parts of the functions")
    add("--from", dest="measured", metavar="DIR", help="a run with --reach; default a new one")
    add("--profile", metavar="smoke|release|nightly", help="of that new run; default release")
    add("-k", dest="keyword", metavar="WORDS", help="narrows that new run, as in pytest")
    add("-m", dest="marker", metavar="MARKER", help="narrows that new run, as in pytest")
    add("--labs", type=int, metavar="N", help="how many run at once; default 8 for each core")
    add("--out", metavar="DIR", help="where the results go; give it again to resume")


def add_pytest_options(add: Add) -> None:
    """All of the above, and those by which Crosswind's commands instruct their own pytest."""
    add_lab_options(add)
    add_run_options(add)
    add_replay_options(lambda flag, **how: add(flag, **{**how, "help": argparse.SUPPRESS}))
    add("--crosswind-plan", help=argparse.SUPPRESS)
    for flag in (
        "--crosswind-trials",
        "--crosswind-run",
        "--crosswind-as-baseline",
        "--crosswind-brief",
    ):
        add(flag, action="store_true", help=argparse.SUPPRESS)


def flags_of(group: Callable[[Add], None]) -> list[str]:
    flags: list[str] = []
    group(lambda flag, **_: flags.append(flag))
    return flags


def repeatable_arguments(given: argparse.Namespace) -> list[str]:
    """The options that bear on how one test runs and is judged, as they could be typed again."""
    flags = [*flags_of(add_lab_options), "--requirements", "--known-issues"]
    flags += ["--crosswind-plan", *flags_of(add_replay_options)] if given.crosswind_plan else []
    return as_typed(given, flags)


def as_typed(given: argparse.Namespace, flags: list[str]) -> list[str]:
    words = []
    for flag in flags:
        value = getattr(given, flag[2:].replace("-", "_"))
        for each in filter(None, value if isinstance(value, list) else [value]):
            words.append(flag if each is True else f"{flag}={each}")
    return words
