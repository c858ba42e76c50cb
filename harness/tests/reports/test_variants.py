"""What the reports, `compare`, `merge` and known issues make of variants."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from crosswind.model.errors import UsageError
from crosswind.model.known_issues import KnownIssue
from crosswind.model.results import RequirementRecord, ShardRecord
from crosswind.report.compare import Kind, compare
from crosswind.report.compare_views import as_text
from crosswind.report.merge import merge

from ..gate.records import build, result, run
from .test_views import views

USUAL, FURTHER = "t.py::test_a[linux-x86_64]", "t.py::test_a[linux-x86_64+ipv6+ssl]"
BOTH, IPV6 = {"network": "ipv6", "security": "ssl"}, {"network": "ipv6"}
SPARING = {
    "spared": ["linux-i686"],
    "requirements": {
        "ADS-01": RequirementRecord(text="t", source="s", kind="contract", one_platform=True)
    },
}


def crossed(usual, further):
    return run(result(usual, test=USUAL), result(further, test=FURTHER, variant=BOTH))


def on_ipv6(outcome):
    return run(result(outcome, test=USUAL, variant=IPV6), variant=IPV6)


def test_every_view_tells_a_variants_failure_from_the_defaults_pass(tmp_path):
    terminal, page, markdown = views(crossed("passed", "failed"), tmp_path)

    assert re.search(r"ipv6\+ssl +. 1 failed +. - ", terminal)
    assert "The test of ADS-01 failed on linux-x86_64+ipv6+ssl." in terminal
    assert f"crosswind run '{FURTHER}'" in terminal
    assert "| default | 1 passed | not run | not run |\n| ipv6+ssl | 1 failed | - | - |" in markdown
    assert re.search(r'"cell passed">passed\s*<div>.*ipv6\+ssl: <a href="#test-1">failed', page)
    cases = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    assert {case.get("classname"): len(case) for case in cases} == {
        "linux-x86_64.ADS-01": 0,
        "linux-x86_64+ipv6+ssl.ADS-01": 1,
    }
    entries = [json.loads(p.read_text()) for p in tmp_path.glob("allure-results/*-result.json")]
    (failed,) = [each for each in entries if each["status"] == "failed"]
    assert {"name": "security", "value": "ssl"} in failed["parameters"]


def test_run_of_one_variant_names_it_and_has_one_table(tmp_path):
    terminal, _, markdown = views(on_ipv6("passed"), tmp_path)

    assert "PASS for the run in the ipv6 variant:" in terminal
    assert "| Variant |" not in markdown


def test_default_timers_are_not_called_the_default_variant(tmp_path):
    timers = {"timers": "default"}
    pinned = result("failed", test=FURTHER, variant=timers)

    terminal, _, _ = views(run(pinned, variant=timers), tmp_path)
    _, _, markdown = views(run(result("passed", test=USUAL), pinned), tmp_path)

    assert "FAIL for the run in the default_timers variant:" in terminal
    assert "| default | 1 passed | not run | not run |\n| default\\_timers |" in markdown


def test_spared_platform_is_no_gap(tmp_path):
    _, page, markdown = views(run(result("passed"), **SPARING), tmp_path)

    assert "| ads | 1 passed | - | not run |" in markdown
    assert page.count('"cell not-run"') == 1


def test_old_failure_in_one_variant_does_not_hide_a_regression_in_another():
    comparison = compare(crossed("failed", "passed"), crossed("passed", "failed"))

    assert [each.latest.variant for each in comparison.of(Kind.REGRESSION)] == [BOTH]
    assert "ADS-01 on linux-x86_64+ipv6+ssl: passed -> failed" in as_text(comparison)


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("passed", "passed", "pass"),
        ("passed", "failed", "fail"),
        ("failed", "failed", "incomplete"),
    ],
)
def test_runs_of_different_variants_are_compared_test_by_test(old, new, verdict):
    comparison = compare(crossed(old, "passed"), on_ipv6(new))

    assert (comparison.verdict, comparison.compared) == (verdict, 1)
    assert "the runs used different variants (the default and ipv6)" in comparison.cautions


def test_lost_result_is_missed_unless_its_platform_was_spared():
    old = run(result("passed"), result("passed", platform="linux-i686"))

    assert compare(old, run(result("passed"))).verdict == "incomplete"
    assert compare(old, run(result("passed"), **SPARING)).verdict == "pass"
    assert compare(crossed("passed", "passed"), run(result("passed", test=USUAL))).only_old == 1


def test_shards_of_different_variants_do_not_merge():
    shards = {
        Path(str(n)): run(shard=ShardRecord(index=n, count=2, plan="p"), variant=variant)
        for n, variant in ((1, {}), (2, IPV6))
    }
    with pytest.raises(UsageError, match="different variants"):
        merge(shards)


@pytest.mark.parametrize(
    ("limits", "covered"),
    [
        ({}, [True, True]),
        ({"test": "test_a[linux-x86_64]"}, [True, True]),
        ({"networks": ["ipv6", "dual"]}, [False, True]),
        ({"securities": ["idtokens"]}, [True, False]),
        ({"networks": ["ipv6"], "securities": ["host"]}, [False, False]),
    ],
)
def test_known_issue_covers_the_variants_that_it_names(limits, covered):
    issue = KnownIssue(requirement="ADS-01", versions="", signature="odd", reference="r", **limits)
    results = crossed("failed", "failed").results

    assert [issue.covers(r.model_copy(update={"builds": [build()]})) for r in results] == covered
