"""The plans, histories, sweep lists, seeds and exported tests of a release mean what they did."""

import hashlib
import json
import runpy
from dataclasses import asdict
from pathlib import Path

import pytest

from crosswind.chaos.invariants import judge_file
from crosswind.chaos.plan import load_plan, save_plan
from crosswind.chaos.seeded import is_drawn, rounds
from crosswind.chaos.sweep import fault_at, load_steps

STORED = Path(__file__).parent / "data" / "a0803a3" / "chaos"


@pytest.mark.parametrize("name", ["plan.toml", "shrunk.toml", "seed-7.toml"])
def test_plan_is_saved_again_to_the_letter(tmp_path, name):
    save_plan(load_plan(STORED / name), tmp_path / name)
    assert (tmp_path / name).read_text() == (STORED / name).read_text()


def test_saved_round_is_known_for_a_seeds():
    assert is_drawn(load_plan(STORED / "seed-7.toml"))


def test_seeds_give_the_same_plans(tmp_path):
    digest = hashlib.sha256()
    for seed in range(10):
        for plan in (*rounds(seed, 0.1), *rounds(seed, 15)):
            save_plan(plan, tmp_path / "plan.toml")
            digest.update((tmp_path / "plan.toml").read_bytes())
    assert digest.hexdigest() == (STORED / "seeds.sha256").read_text().strip()


def test_exported_test_has_its_plan():
    exported = runpy.run_path(str(STORED / "test_shrunk.py.txt"))
    assert exported["PLAN"] == load_plan(STORED / "shrunk.toml")


def test_history_has_the_breach_for_which_it_was_saved():
    breaches, gaps = judge_file(STORED / "history.jsonl")
    assert [each.signature for each in breaches] == [load_plan(STORED / "plan.toml").signature]
    assert gaps == []


def test_sweep_list_opens_whole_and_gives_the_same_fault():
    steps = load_steps(STORED / "steps.json")
    assert [asdict(step) for step in steps] == json.loads((STORED / "steps.json").read_text())
    (activation,) = [step for step in steps if step.command == "ACTIVATE_CLAIM"]
    assert [fault_at(activation, "reset_open")] == load_plan(STORED / "plan.toml").faults
