import pytest

from crosswind.model.failures import Failure
from crosswind.model.known_issues import KnownIssue, recognise
from crosswind.report.compare import Kind, compare
from crosswind.report.compare_views import as_markdown, as_text

from .records import build, result, run

STEADY = result("passed", "ADS-99")


def judged(old, new, **more):
    comparison = compare(run(STEADY, *old), run(STEADY, *new, **more))
    return [change.kind for change in comparison.changes], comparison.verdict


@pytest.mark.parametrize(
    ("old", "new", "kinds", "verdict"),
    [
        ("passed", "passed", [], "pass"),
        ("passed", "failed", [Kind.REGRESSION], "fail"),
        ("passed", "known", [Kind.REGRESSION], "fail"),
        ("failed", "passed", [Kind.FIX], "pass"),
        ("known", "passed", [Kind.FIX], "pass"),
        ("known", "failed", [Kind.REGRESSION], "fail"),
        ("failed", "known", [Kind.STILL_FAILING], "pass"),
        ("passed", "error", [Kind.UNDECIDED], "incomplete"),
        ("failed", "not-run", [Kind.UNDECIDED], "incomplete"),
        ("error", "failed", [Kind.UNDECIDED], "incomplete"),
        ("not-run", "known", [Kind.NEWLY_KNOWN], "pass"),
        ("error", "passed", [], "pass"),
    ],
)
def test_each_movement(old, new, kinds, verdict):
    assert judged([result(old)], [result(new)]) == (kinds, verdict)


def test_old_failure_in_a_cell_does_not_hide_a_new_one():
    old = [result("known"), result("passed", test="test_b")]
    new = [result("known"), result("failed", test="test_b")]
    assert judged(old, new) == ([Kind.STILL_FAILING, Kind.REGRESSION], "fail")


def test_renamed_test_is_compared_by_its_requirement():
    assert judged([result("passed")], [result("failed", test="new")]) == ([Kind.REGRESSION], "fail")


def test_platforms_are_not_compared_with_each_other():
    old, new = [result("passed", platform="linux-i686")], [result("failed")]
    assert judged(old, new) == ([Kind.UNDECIDED], "incomplete")


def test_what_is_not_required_fails_nothing():
    observed = result("failed", required=False)
    assert judged([result("passed")], [observed]) == ([Kind.OBSERVED], "pass")
    assert judged([result("passed")], [result("not-run", required=False)]) == ([], "pass")
    assert judged([observed], [result("failed")]) == ([Kind.REGRESSION], "fail")


@pytest.mark.parametrize(
    ("versions", "message", "expected"),
    [
        (">=23", "stalled", ([Kind.INTERMITTENT], "pass")),
        (">=25", "stalled", ([Kind.REGRESSION], "fail")),
        (">=23", "crashed", ([Kind.REGRESSION], "fail")),
    ],
)
def test_race_is_excused_only_if_the_old_build_has_it_too(versions, message, expected):
    race = KnownIssue(
        requirement="ADS-01", versions=versions, signature="stall", reference="r", intermittent=True
    )
    (old,) = recognise([result("passed", builds=[build("23.9.6")])], [race])
    failed = result("failed", builds=[build("25.14.1")], failures=[Failure("check", message)])
    (new,) = recognise([failed], [race])
    assert judged([old], [new]) == expected


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [(4, 12, [Kind.SLOWER]), (12, 4, [Kind.FASTER]), (1, 4, []), (60, 80, [])],
)
def test_timing_is_reported_once_per_test_and_fails_nothing(old, new, kinds):
    sides = ([result("passed", r, seconds=s) for r in ("ADS-01", "ADS-02")] for s in (old, new))
    assert judged(*sides) == (kinds, "pass")


def test_comparison_that_proves_nothing_is_incomplete():
    assert compare(run(STEADY), run(result("passed"))).verdict == "incomplete"
    assert judged([], [], problems=["shard 2/2 is missing"]) == ([], "incomplete")


def test_views_name_the_change_and_keep_log_text_inert():
    message = "no ads | <img src=x> [a](b) \x1b[2J\nsecond line"
    rows = {"ADS-01": {"text": "Ads return", "source": "manual", "kind": "contract"}}
    old = run(result("passed"), result("known", "ADS-02", message="gone", reference="F-2"))
    new = run(
        *(result("failed", message=message), result("passed", "ADS-02")),
        builds=[build("25.14.1")],
        requirements=rows,
        config_sha256="c",
    )
    text, markdown = as_text(compare(old, new)), as_markdown(compare(old, new))

    assert "ADS-01 on linux-x86_64: passed -> failed\n      Ads return\n" in text
    assert "was: gone (F-2)" in text
    assert "different site configuration" in text
    assert text.endswith("FAIL: 1 regression, 1 fix, 2 compared\n")
    assert "\x1b" not in text
    assert r"no ads \| \<img src=x\> \[a\](b)" in markdown
    assert "25.14.1" in markdown
