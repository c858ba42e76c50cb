from pathlib import Path

import pytest

from crosswind.model.errors import UsageError
from crosswind.model.results import ShardRecord
from crosswind.report.merge import copy_evidence, merge
from crosswind.report.repeat import repeat_command

from .records import build, result, run


def shard(index, *results, count=2, plan="p", **more):
    results = results or [result("passed", test=f"test_{index}")]
    return run(*results, shard=ShardRecord(index=index, count=count, plan=plan), **more)


def merged(*shards):
    return merge({Path(f"dir{n}"): each for n, each in enumerate(shards)})


def test_whole_set_gives_one_run():
    gap = result("not-run", "ADS-02", test="", required=False)
    both = [build(), build("25.14.1", "b", "previous")]
    whole = merged(
        shard(2, result("passed", test="b"), gap, seconds=9, builds=both),
        shard(1, result("passed", test="a"), gap),
    )
    assert (whole.verdict, whole.seconds, whole.shard, whole.builds) == ("pass", 9, None, both)
    assert [each.test for each in whole.results] == ["a", "", "b"]


def test_missing_shard_is_incomplete_and_a_failure_outranks_it():
    part = merged(shard(1, count=3), shard(3, count=3))
    assert (part.verdict, part.problems) == ("incomplete", ["shard 2/3 is missing"])
    assert merged(shard(1, result("failed"))).verdict == "fail"


def test_interrupted_shard_is_incomplete():
    whole = merged(shard(1), shard(2, problems=["interrupted"]))
    assert (whole.verdict, whole.problems) == ("incomplete", ["shard 2/2: interrupted"])
    unplanned = run(shard=ShardRecord(index=2, count=2, plan=""), problems=["interrupted"])
    assert merged(shard(1), unplanned).verdict == "incomplete"


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (shard(2, builds=[build(sha256="b" * 64)]), "different builds .* .sha256 bbbb"),
        (shard(1), "both shard 1/2"),
        (shard(2, count=3), "different numbers of shards"),
        (shard(2, plan="q"), "different tests or durations"),
        (shard(2, profile="nightly"), "different profiles"),
        (shard(2, config_sha256="c"), "different site configuration"),
        (shard(2, known_issues_sha256="k"), "different known issues"),
        (shard(2, requirements_sha256="r"), "different requirements"),
        (shard(2, plan="", known_issues_sha256="k"), "different known issues"),
        (run(result("passed")), "not a shard"),
        (shard(2, result("failed", evidence="../x")), "outside it"),
    ],
)
def test_shards_of_different_runs_are_refused(second, cause):
    with pytest.raises(UsageError, match=cause):
        merged(shard(1), second)


def test_pass_in_one_shard_does_not_replace_a_failure_in_another():
    assert merged(shard(1, result("failed")), shard(2, result("passed"))).verdict == "fail"


def test_each_test_is_repeated_with_the_options_of_its_own_shard():
    whole = merged(shard(1, options=["--seed=1"]), shard(2, options=["--seed=2"]))
    assert [repeat_command(whole, each) for each in whole.results] == [
        "crosswind run --seed=1 test_1",
        "crosswind run --seed=2 test_2",
    ]


def test_known_issue_is_fixed_only_if_it_struck_in_no_shard():
    passed = shard(1, fixed=["ADS-01 (F-1)"], strict_known=True)
    struck = shard(2, result("known", reference="F-1"), strict_known=True)
    assert (merged(passed, struck).fixed, merged(passed, struck).verdict) == ([], "pass")
    assert merged(passed, shard(2, strict_known=True)).verdict == "fail"


def test_evidence_follows_its_result(tmp_path):
    runs = {}
    for index in (1, 2):
        (tmp_path / f"{index}/evidence/{index}").mkdir(parents=True)
        (tmp_path / f"{index}/evidence/{index}/log").write_text(f"t{index}")
        failure = result("failed", test=f"t{index}", evidence=f"evidence/{index}")
        runs[tmp_path / str(index)] = shard(index, failure)
    copy_evidence(runs, tmp_path / "out")
    logs = [(tmp_path / "out" / r.evidence / "log").read_text() for r in merge(runs).results]
    assert logs == ["t1", "t2"]
