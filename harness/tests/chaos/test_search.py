"""What guided chaos counts, keeps and draws."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosswind.chaos.aiming import GROUPS, NEVER_DRAWN
from crosswind.chaos.corpus import Corpus, Entry
from crosswind.chaos.coverage import transitions
from crosswind.chaos.mutation import mutated
from crosswind.chaos.plan import load_plan, save_plan
from crosswind.chaos.sweep import steps_of
from crosswind.cli.main import main
from crosswind.model.errors import UsageError

from ..commands import command
from ..faults.reference import SHIPPED
from .histories import connection, history, job, slot

VARIANTS = [{"network": "ipv6", "security": "ssl"}, {"network": "ipv4", "security": "kerberos"}]
SEEN = [connection(200 + n, "ACTIVATE_CLAIM", "submit", "worker") for n in range(10)]
STEPS = steps_of(history(*SEEN), {"submit": "submit", "worker": "execute"}, "")


def entry(*reached, seed=1):
    plan = mutated(Random(seed), None, f"plan {seed}", 150, VARIANTS)
    return Entry(plan=plan, reached=list(reached), steps=STEPS)


def test_transitions_are_of_one_job_or_of_one_life_of_a_slot():
    events = history(
        job(312, "ImageSize"),
        slot(200, "Owner/Idle", "Claimed/Idle"),
        slot(201, "Claimed/Idle", "Claimed/Busy"),
        # Its startd has restarted.
        slot(202, "Owner/Idle", "Unclaimed/Idle"),
    )

    assert transitions(events) == {
        *("job Submitted -> Executing", "job Executing -> Terminated"),
        *("slot Owner/Idle -> Claimed/Idle", "slot Claimed/Idle -> Claimed/Busy"),
        "slot Owner/Idle -> Unclaimed/Idle",
    }
    assert transitions(events, in_a_row=2) == {
        "job Submitted -> Executing -> Terminated",
        "slot Owner/Idle -> Claimed/Idle -> Claimed/Busy",
    }


def test_corpus_keeps_only_what_reached_something_new_and_has_it_the_next_night(tmp_path):
    first, second = entry("a", "b"), entry("b", "c", seed=2)
    corpus = Corpus(tmp_path / "new")

    offers = [corpus.offer(each) for each in (first, entry("a", seed=3), second)]

    assert offers == [{"a", "b"}, set(), {"c"}]
    kept = Corpus(tmp_path / "new").entries()
    assert sorted(kept, key=lambda each: each.reached) == [first, second]


def test_plan_that_reached_rare_things_is_drawn_most(tmp_path):
    corpus, random = Corpus(tmp_path), Random(1)
    corpus.offer(entry("a"))
    corpus.offer(rare := entry(*"abcdefghijklmnop", seed=2))

    assert 80 < sum(corpus.draw(random) == rare for _ in range(100)) < 100


@pytest.mark.parametrize("text", ["{", "[]", '{"schema": 2}', '{"schema": 1, "plan": {}}'])
def test_damaged_entry_is_named_before_anything_starts(tmp_path, capsys, text):
    (tmp_path / "bad.plan.json").write_text(text)

    assert main(["chaos", f"--corpus={tmp_path}", f"--out={tmp_path}/out"]) == 2
    assert "bad.plan.json" in capsys.readouterr().err


def test_corpus_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(UsageError, match="not a folder"):
        Corpus(tmp_path / "file")


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(), st.floats(0.5, 150))
def test_mutated_plan_survives_its_file_and_aims_at_what_was_seen(tmp_path_factory, seed, seconds):
    plan = mutated(Random(seed), entry("a"), "child", seconds, VARIANTS)
    path = tmp_path_factory.mktemp("plan") / "plan.toml"
    save_plan(plan, path)

    assert load_plan(path) == plan
    aimed = [each for each in plan.faults if each.command]
    assert {(f.command, f.host, f.peer) for f in aimed} <= {("ACTIVATE_CLAIM", "submit", "worker")}
    assert all(each.nth <= 4 for each in aimed)
    assert plan.variant == VARIANTS[1] or not any("kdc" in each.kind for each in plan.faults)


def test_every_fault_is_drawn_or_has_a_reason_not_to_be():
    plans = [mutated(Random(seed), entry("a"), "", 150, VARIANTS) for seed in range(200)]
    drawn = {each.kind for plan in plans for each in plan.faults}

    assert drawn == {kind for group in GROUPS for kind in group} == {*SHIPPED} - {*NEVER_DRAWN}


@pytest.mark.parametrize(
    ("variant", "said"),
    [
        ('net = "ipv6"', "unknown key 'net'"),
        ('network = "ipv5"', "variant.network: unknown value"),
        ('network = "ipv6", security = "kerberos"', "Kerberos fails over IPv6"),
    ],
)
def test_plan_with_a_bad_variant_is_refused(tmp_path, variant, said):
    (tmp_path / "p").write_text(f"schema = 1\njobs = [{{}}]\nvariant = {{ {variant} }}")

    with pytest.raises(UsageError, match=said):
        load_plan(tmp_path / "p")


@pytest.mark.slow
def test_second_search_aims_at_what_the_first_one_saw(tmp_path):
    def search(out):
        options = ("--seed=1", "--minutes=0.7", "--network=ipv6", "--corpus=kept", f"--out={out}")
        command(tmp_path, "crosswind", "chaos", *options, "--keep-evidence")
        (path,) = (tmp_path / out).glob("evidence/*/*/plan.toml")
        return load_plan(path)

    first = search("one")
    (kept,) = Corpus(tmp_path / "kept").entries()
    second = search("two")

    assert first.variant == second.variant == {"network": "ipv6", "security": "idtokens"}
    assert "job Executing -> Terminated" in kept.reached
    assert not any(each.command for each in first.faults)
    aimed_at = {each.command for each in second.faults if each.command}
    assert aimed_at
    assert aimed_at <= {each.command for each in kept.steps}
