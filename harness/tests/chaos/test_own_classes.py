"""A user's own fault, workload and invariant, as in `examples/own-chaos`."""

import shutil
from pathlib import Path

import pytest

from crosswind.model.errors import UsageError
from crosswind.model.history import Event, save_history
from crosswind.testing import Fault

from ..commands import ON_X86_64, command
from .histories import history

EXAMPLE = Path(__file__).parents[3] / "examples" / "own-chaos"


@pytest.fixture
def own(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "own")


@pytest.mark.slow
def test_example_tests_pass(own):
    done = command(own, "crosswind", "run", ".", "--out=out", *ON_X86_64)

    assert done.status == 0, done.stdout
    assert [each["outcome"] for each in done.record["results"]] == ["passed"] * 2


def test_example_plan_replays(own):
    arguments = ("plan.toml", "--load", "campus_chaos.py", "--times=1", "--out=out")
    done = command(own, "crosswind", "replay", *arguments)

    assert done.status == 0, done.stdout
    (trial,) = done.result("INV-01")["trials"]
    assert (trial["jobs"], trial["hits"]) == (3, 1)


def test_own_invariant_judges_a_history_that_lists_it(own):
    begin = Event(100, "begin", "", "", {"lease": 30, "invariants": ["prompt_start"]})
    save_history(history(begin, without=["begin"]), own / "history.jsonl")

    done = command(own, "crosswind", "replay", "history.jsonl", "--load=campus_chaos.py")

    assert done.status == 1
    assert "job started late: submit-1.0 waited for 199 s" in done.stdout


@pytest.mark.parametrize(
    ("load", "said"), [([], "--load FILE"), (["--load=gone.py"], "gone.py cannot be imported")]
)
def test_plan_without_its_classes_is_refused(own, load, said):
    done = command(own, "crosswind", "replay", "plan.toml", *load)
    assert done.status == 2
    assert said in done.stderr


def test_own_fault_cannot_take_a_shipped_ones_kind():
    with pytest.raises(UsageError, match="choose another kind"):
        type("Mine", (Fault,), {"kind": "reset"})
