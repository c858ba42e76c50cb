"""Seeded plans, plan files, the sweep's steps, shrinking and the test that it writes."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosswind.chaos import sweep
from crosswind.chaos.export import as_test
from crosswind.chaos.plan import check_hosts, load_plan, save_plan
from crosswind.chaos.scenarios import FAULTS, SCENARIOS
from crosswind.chaos.seeded import ROUND_SECONDS, is_drawn, rounds
from crosswind.chaos.shrinking import hints_from, shrink
from crosswind.cli.main import main
from crosswind.model.errors import UsageError
from crosswind.testing import Cluster, Plan, ScheduledFault

from ..commands import command
from .histories import connection, history

(TWENTY,) = rounds(1, 3)
FAULT = "schema = 1\njobs = [{}]\nfaults = [{ host = 'cm', %s }]"
ROLES = {"cm": "manager", "submit": "submit", "worker": "execute"}


def test_seed_decides_the_plan():
    assert list(rounds(7, 25)) == list(rounds(7, 25))
    assert next(rounds(7, 3)).faults != next(rounds(8, 3)).faults


def test_long_run_is_rounds_that_differ():
    plans = list(rounds(7, 25))
    assert len({str(plan.faults) for plan in plans}) == len(plans) == 3
    assert all(b.at + b.seconds <= ROUND_SECONDS for plan in plans for b in plan.faults)


def test_faults_overlap():
    faults = TWENTY.faults
    assert any(a.at < b.at < a.at + a.seconds for a in faults for b in faults)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(), st.floats(0.01, 10))
def test_any_plan_survives_its_file_and_its_test(tmp_path_factory, seed, minutes):
    (plan,) = rounds(seed, minutes)
    path = tmp_path_factory.mktemp("plan") / "plan.toml"
    save_plan(plan, path)
    assert load_plan(path) == plan
    assert is_drawn(load_plan(path))
    module = {}
    exec(as_test(plan), module)
    assert module["PLAN"] == plan


def test_plan_that_was_edited_or_shrunk_relies_on_its_faults():
    assert all(map(is_drawn, rounds(-7, 25)))
    assert not is_drawn(TWENTY.changed(faults=TWENTY.faults[1:]))
    assert not is_drawn(TWENTY.changed(jobs=TWENTY.jobs[1:]))
    assert not is_drawn(SCENARIOS["vacate"].plan.changed(name="seed 1"))


def test_any_text_survives_a_plans_file(tmp_path):
    text = 'é\x7f"\n{x}\U0001f600'
    plan = Plan(name=text, jobs=[Cluster(commands={"größe": text})])
    save_plan(plan, tmp_path / "plan.toml")
    assert load_plan(tmp_path / "plan.toml") == plan


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario_survives_its_file(tmp_path, name):
    check_hosts(SCENARIOS[name].plan, name)
    save_plan(SCENARIOS[name].plan, tmp_path / "plan.toml")
    assert load_plan(tmp_path / "plan.toml") == SCENARIOS[name].plan


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "schema: missing"),
        ("schema = 1", "jobs: missing"),
        ("schema = 1\njobs = [{}]\ntopology = 'singel'", "did you mean 'single'?"),
        ("schema = 1\njobs = [{ cuont = 2 }]", "jobs[1].cuont: unknown key; did you mean 'count'?"),
        ("schema = 1\njobs = [{ host = 'worker' }]", "jobs[1].host: 'worker' does not fit"),
        ("schema = 1\njobs = [{}]\nfaults = [{ kind = 'rest', host = 'cm' }]", "mean 'reset'?"),
        (
            "schema = 1\njobs = [{}]\nfaults = [{ kind = 'kill', host = 'cm' }]",
            "daemon: kill needs",
        ),
        ("schema = 1\njobs = [{ at = nan }]", "not finite"),
        ("schema = 1\njobs = [{}]\ntopology = '/dev/zero'", "past the limit"),
        ("schema = 1\njobs = [{}]\ninvariants = ['ours']", "--load"),
        (FAULT % "kind = 'nat', foward = 1", "did you mean 'forward'?"),
        (FAULT % "kind = 'nat', forward = 70000", "give a port"),
        (FAULT % "kind = 'dns_alias', name = 'a b'", "faults[1].name"),
        (FAULT % "kind = 'dns_missing', reverse = false", "backward"),
        (FAULT % "kind = 'dns_slow'", "amount: dns_slow needs one"),
        (FAULT % "kind = 'dns_wrong', seen_by = ['workr']", "did you mean 'worker'?"),
        (FAULT % "kind = 'kill', daemon = 'master', pid = 1", "pid: unknown key"),
    ],
)
def test_bad_plan_is_one_line(tmp_path, capsys, text, said):
    (tmp_path / "plan.toml").write_text(text)
    assert main(["replay", str(tmp_path / "plan.toml")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "plan.toml" in line
    assert said in line


PAST_LIMITS = {
    "deep": b"[" * 100_000 + b"]" * 100_000,
    "huge": b"[" + b"9" * 5000 + b"]",
    "past 64 bits": b"[" + b"9" * 30 + b"]",
    "not UTF-8": b'["\xff"]',
    "endless": None,
}


@pytest.mark.parametrize("case", PAST_LIMITS)
@pytest.mark.parametrize("name", ["plan.toml", "history.jsonl", "steps.json"])
def test_file_past_a_limit_is_refused(tmp_path, capsys, name, case):
    path = tmp_path / name
    if content := PAST_LIMITS[case]:
        path.write_bytes(b"schema = 1\njobs = " * (name == "plan.toml") + content)
    else:
        path.symlink_to("/dev/zero")
    if name == "steps.json":
        with pytest.raises(UsageError, match=r"limit|UTF-8"):
            sweep.load_steps(path)
    else:
        assert main(["replay", str(path)]) == 2
        assert re.search(f"{name}: .*(limit|UTF-8)", capsys.readouterr().err)


@pytest.mark.parametrize("name", ["\udcff.toml", "x" * 5000], ids=["not UTF-8", "too long"])
def test_odd_file_name_is_refused(tmp_path, name):
    done = command(tmp_path, "crosswind", "replay", name)
    assert (done.status, len(done.stderr.splitlines())) == (2, 1)


@pytest.mark.parametrize("minutes", ["0", "-1", "nan", "inf", "soon"])
def test_bad_length_is_refused(capsys, minutes):
    assert main(["chaos", f"--minutes={minutes}"]) == 2
    assert "--minutes" in capsys.readouterr().err


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.sets(st.integers(0, len(TWENTY.faults) - 1), max_size=3),
    st.integers(0, len(TWENTY.jobs) - 1),
)
def test_shrinking_keeps_just_what_the_failure_needs(culprits, victim):
    # Times may shift, so each step is known by a mark in another field.
    plan = TWENTY.changed(
        faults=[each.model_copy(update={"nth": n}) for n, each in enumerate(TWENTY.faults)],
        jobs=[each.model_copy(update={"exit_code": n}) for n, each in enumerate(TWENTY.jobs)],
    )

    def fails(each):
        return culprits <= {b.nth for b in each.faults} and victim in [
            cluster.exit_code for cluster in each.jobs
        ]

    smallest = shrink(plan, lambda plans: next(filter(fails, plans), None))
    assert {each.nth for each in smallest.faults} == culprits
    assert [(each.exit_code, each.count) for each in smallest.jobs] == [(victim, 1)]
    assert min(step.at for step in [*smallest.jobs, *smallest.faults]) <= 2


def test_first_guess_drops_what_missed_or_came_too_late():
    hit = TWENTY.faults[::2]
    (guess,) = hints_from(TWENTY, 60, hit)
    assert guess.faults == [each for each in hit if each.at <= 60] != []
    assert 0 < len(guess.jobs) < len(TWENTY.jobs)


WIRE = history(
    connection(90, "QUERY_ANY_ADS", "submit", "cm"),
    connection(91, "UPDATE_STARTD_AD", "worker", "cm", ended=None),
    connection(110, "REQUEST_CLAIM", "worker", "submit", reverse=True, sent=9000),
    connection(111, "UPDATE_MASTER_AD", "worker", "cm"),
    connection(112, "FILETRANS_UPLOAD", "worker", "submit"),
    connection(113, "FILETRANS_UPLOAD", "worker", "submit"),
)


def test_steps_are_the_scenarios_own_connections():
    assert [str(step) for step in sweep.steps_of(WIRE, ROLES, "")] == [
        "UPDATE_STARTD_AD (standing) worker -> cm",
        "REQUEST_CLAIM submit -> worker",
        "FILETRANS_UPLOAD worker -> submit",
        "FILETRANS_UPLOAD no. 2 worker -> submit",
    ]
    assert [step.nth for step in sweep.steps_of(WIRE, ROLES, "FILETRANS_UPLOAD")] == [2]


def test_faults_fit_their_step():
    standing, claim, *_ = sweep.steps_of(WIRE, ROLES, "")
    assert [kind for kind in FAULTS if sweep.fault_at(standing, kind)] == ["reset_open"]
    aim = {"host": "submit", "peer": "worker", "command": "REQUEST_CLAIM", "nth": 1}
    cut = ScheduledFault(kind="cut", amount=4500, replies=True, reverse=True, **aim)
    assert sweep.fault_at(claim, "cut") == cut
    assert sweep.fault_at(claim, "kill_callee").victim == "worker"
