"""Seeded runs of pytest, each held to the promise.

Green means that all that was asked for ran and passed. Red means that a check of HTCondor failed.
"""

import random

import pytest

from ..commands import command
from .small import write_files

GOOD, BAD, UNKNOWN = 0, 1, 3
SUBTEST = "with subtests.test(): {}"
#: For each way to go: a line above the test, its fixtures, its body, and what that says.
WAYS = {
    "passes": ("", "", "pass", GOOD),
    "fails": ("", "", "assert False", BAD),
    "gives_up": ("", "", "pytest.fail('no')", BAD),
    "known": ("", "", "assert False, 'the usual symptom'", GOOD),
    "known_and_more": ("", "subtests", f"{SUBTEST.format('assert 0')}\n    fail_as_usual()", BAD),
    "known_then_errs": ("", "errs_later", "fail_as_usual()", UNKNOWN),
    "errs": ("", "", "{}['key']", UNKNOWN),
    "exits": ("", "", "raise SystemExit(0)", UNKNOWN),
    "skips": ("", "", "pytest.skip()", UNKNOWN),
    "marked_skip": ("@pytest.mark.skip", "", "pass", UNKNOWN),
    "expects_failure": ("@pytest.mark.xfail", "", "assert False", BAD),
    "never_runs": ("@pytest.mark.xfail(run=False)", "", "pass", UNKNOWN),
    "subtest_fails": ("", "subtests", SUBTEST.format("assert False"), BAD),
    "subtest_skips": ("", "subtests", SUBTEST.format("pytest.skip()"), UNKNOWN),
    "setup_errs": ("", "errs_at_once", "pass", UNKNOWN),
    "teardown_errs": ("", "errs_later", "pass", UNKNOWN),
    "plugin_fails_it": ("", "", "pass", BAD),
    "plugin_skips_it": ("", "", "pass", UNKNOWN),
    "plugin_passes_it": ("", "", "assert False", BAD),
    "plugin_runs_it_twice": ("", "", "assert next(LUCK)", BAD),
}
PREAMBLE = """
import itertools
LUCK = itertools.count()

def fail_as_usual():
    assert False, "the usual symptom"
"""
CONFTEST = """
import pytest
from _pytest.runner import runtestprotocol

@pytest.fixture
def errs_at_once():
    raise KeyError

@pytest.fixture
def errs_later():
    yield
    raise KeyError

@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.when == "call" and "plugin_fails_it" in item.name:
        report.outcome, report.longrepr = "failed", "a soft assertion"
    if call.when == "call" and "plugin_skips_it" in item.name:
        report.outcome, report.longrepr = "skipped", ("here", 1, "not today")
    if call.when == "call" and "plugin_passes_it" in item.name:
        report.outcome, report.longrepr = "passed", None
    return report

def pytest_runtest_protocol(item, nextitem):
    if "plugin_runs_it_twice" in item.name:
        runtestprotocol(item, nextitem=nextitem)
"""
KNOWN = """
schema = 1
[[issues]]
requirement = "OWN-01"
versions = ""
signature = "the usual symptom"
reference = "TICKET-1"
"""
CATALOGUE = 'schema = 1\n[requirements.OWN-01]\ntext = "t"\nsource = "s"\n'


def promised(says):
    return BAD if BAD in says else UNKNOWN if UNKNOWN in says else GOOD


def source(ways):
    """Both files number their tests from 0, so that names repeat."""
    text = PREAMBLE
    for number, way in enumerate(ways):
        above, fixtures, body, _ = WAYS[way]
        text += f"\n@pytest.mark.requirement('OWN-01')\n{above}\n"
        text += f"def test_n{number}_{way}(lab, {fixtures}):\n    {body}\n"
    return text


@pytest.mark.parametrize(
    "seed",
    [*range(len(WAYS)), *(pytest.param(n, marks=pytest.mark.slow) for n in range(len(WAYS), 120))],
)
def test_verdict_is_what_was_promised(tmp_path, seed):
    draw = random.Random(seed)
    # Each way has its turn, mostly beside tests that cannot hide a wrong verdict on it.
    others = ["passes"] * 60 + ["known"] * 20 + [w for w in WAYS if "twice" not in w]
    east = [list(WAYS)[seed % len(WAYS)], draw.choice(others)]
    west = [draw.choice(others) for _ in range(draw.randint(1, 2))]
    trouble = draw.choice([None] * 6 + ["skipped file", "deselected", "ignored", "no known issues"])
    selected = draw.choice(["", "", "n0"]) if trouble not in ("deselected", "ignored") else ""
    shards = draw.choice([0, 0, 0, 2])

    skip = "pytest.importorskip('not_installed')" if trouble == "skipped file" else ""
    write_files(tmp_path, test_east=source(east), test_west=skip + source(west))
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "known.toml").write_text(KNOWN)
    (tmp_path / "own.toml").write_text(CATALOGUE)
    known = "none" if trouble == "no known issues" else "known.toml"
    run = ["run", ".", "--profile=release", "--requirements=own.toml", f"--known-issues={known}"]
    run += ["-n0", "-k", selected]
    run += {"deselected": ["--deselect=test_west.py"], "ignored": ["--ignore=test_west.py"]}.get(
        trouble, []
    )
    if shards:
        for each in ("1", "2"):
            command(tmp_path, "crosswind", *run, f"--shard={each}/2", f"--out={each}")
        ran = command(tmp_path, "crosswind", "merge", "1", "2", "--out=out")
    else:
        ran = command(tmp_path, "crosswind", *run, "--out=out")

    lost = trouble in ("skipped file", "deselected", "ignored")
    ways = [way for file in (east, [] if lost else west) for way in file[: 1 if selected else 2]]
    says = [BAD if known == "none" and "known" in way else WAYS[way][-1] for way in ways]
    expected = promised(says + [UNKNOWN] * lost)
    assert ran.status == expected, (east, west, run, ran.stdout, ran.stderr)
    assert ran.record["verdict"] == {GOOD: "pass", BAD: "fail", UNKNOWN: "incomplete"}[expected]
