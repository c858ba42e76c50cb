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
    assert judged(old, new) == ([Kind.UNDECIDED] * 2, "incomplete")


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


def test_result_that_the_new_run_lacks_leaves_the_comparison_incomplete():
    lacking = ([Kind.UNDECIDED], "incomplete")
    assert judged([result("passed")], []) == lacking
    assert judged([result("failed")], []) == lacking
    assert judged([result("passed"), result("passed", test="b")], [result("passed")]) == lacking
    two, other = [result("passed"), result("passed", test="b")], [result("passed", test="c")]
    assert judged(two, other)[1] == "incomplete"
    assert judged([result("not-run", required=False)], []) == ([], "pass")
    text = as_text(compare(run(STEADY, result("passed")), run(STEADY)))
    assert "passed -> absent\n      test_a\n      the new run has no result for it" in text


@pytest.mark.parametrize(
    ("partial", "reason"),
    [
        ({"shard": {"index": 1, "count": 4, "plan": "p"}}, "run is only shard 1/4"),
        ({"problems": ["the run did not reach its end"]}, "run: the run did not reach its end"),
    ],
)
def test_partial_run_on_either_side_is_incomplete(partial, reason):
    whole, part = run(STEADY), run(STEADY, **partial)
    for side, comparison in (("new", compare(whole, part)), ("old", compare(part, whole))):
        assert comparison.verdict == "incomplete"
        assert f"Incomplete: the {side} {reason}" in as_text(comparison)


def test_old_run_in_which_nothing_passed_excuses_no_failure():
    failed, elsewhere = result("failed"), result("failed", platform="linux-i686")
    both = compare(run(failed), run(failed))
    assert both.verdict == "incomplete"
    assert "no test passed in the old run on linux-x86_64" in as_text(both)
    assert judged([elsewhere], [elsewhere]) == ([Kind.STILL_FAILING], "incomplete")
    assert judged([failed], [failed]) == ([Kind.STILL_FAILING], "pass")
    assert compare(run(failed), run(result("passed"))).verdict == "pass"


def test_old_failure_does_not_excuse_a_new_crash():
    late = result("failed", failures=[Failure("deadline", "late")])
    crashed = result("failed", failures=[Failure("crash", "died", daemon="schedd")])
    assert judged([late], [crashed]) == ([Kind.REGRESSION], "fail")
    assert judged([crashed], [crashed]) == ([Kind.STILL_FAILING], "pass")


def test_moved_test_is_paired_with_itself():
    name = "test_claimed_idle.py::test_short_jobs_follow_one_another_under_one_claim_a_host[x]"
    old = [result("known"), result("passed", test=f"suites/incident/{name}")]
    new = [result("known"), result("failed", test=f"suites/claim/{name}")]
    assert judged(old, new) == ([Kind.REGRESSION, Kind.STILL_FAILING], "fail")


def test_repetitions_count_as_their_worst():
    outcomes = enumerate(("passed", "failed", "passed"), 1)
    repeated = [result(each, test=f"a[x-{n}-3]", repeat_of="a[x]") for n, each in outcomes]
    once = [result("passed", test="a[x]")]
    assert judged(once, repeated) == ([Kind.REGRESSION], "fail")
    assert judged(repeated, once) == ([Kind.FIX], "pass")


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
