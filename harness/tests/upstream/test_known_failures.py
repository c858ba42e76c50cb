"""The shipped known issues, against failures that real daemons gave in their tests."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from crosswind.model.failures import Failure
from crosswind.model.known_issues import explanation, load_known_issues
from crosswind.model.test_ids import former_id

from .figures import CATALOGUE, ISSUES

HERE = Path(__file__).parent
RELEASED = load_known_issues(HERE / "known_issues_a0803a3.toml", CATALOGUE)
#: Each is the `failures` of a result in a run's results.json.
SAMPLES = json.loads((HERE / "failures.json").read_text())

each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda each: each["requirement"])


def explained(sample, change=lambda failure: failure, more=(), issues=ISSUES):
    covering = [
        issue
        for issue in issues
        if issue.requirement == sample["requirement"]
        and (issue.test in sample["test"] or issue.test in former_id(sample["test"]))
        and any(map(issue.affects, sample["versions"]))
    ]
    return explanation([*(change(Failure(**each)) for each in sample["failures"]), *more], covering)


@each_sample
@pytest.mark.parametrize("issues", [ISSUES, RELEASED], ids=["shipped", "a0803a3"])
def test_real_failure_is_explained(sample, issues):
    assert explained(sample, issues=issues) == sample["reference"]


@each_sample
def test_wording_of_the_harness_does_not_matter(sample):
    def reworded(failure):
        return replace(failure, text="in other words") if failure.seen else failure

    assert explained(sample, reworded) == sample["reference"]


@each_sample
def test_crash_of_another_daemon_is_not_excused_with_it(sample):
    how = "died due to signal 11 (Segmentation fault)"
    crash = Failure("crash", f"cm: the collector {how}", "cm", "collector", seen=how)

    assert explained(sample, more=[crash]) == ""


@each_sample
def test_another_failure_of_the_same_test_is_not_excused(sample):
    def other(failure):
        if failure.daemon:
            return replace(failure, daemon="master")
        return replace(failure, text="something else", what="something else", seen="[else]")

    assert explained(sample, other) == ""


def test_no_signature_quotes_a_sentence_of_the_harness():
    sentences = ("but saw", "wanted", "died due", "the test then failed", "its own whole output")

    assert [
        (issue.requirement, words)
        for issue in ISSUES
        for words in sentences
        if words in issue.signature
    ] == []
