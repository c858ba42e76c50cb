import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosswind.model.errors import UsageError
from crosswind.run.shards import Shard, divide, parse_shard

from .records import result, run


def roll(*tests, required=True):
    return {test: [{"test": test, "required": required}] for test in tests}


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(st.integers(0, 99).map(str), st.integers(0, 300)), st.integers(1, 8))
def test_division_is_whole_balanced_and_blind_to_order(weights, count):
    shards = divide(weights, count)
    loads = [sum(w for t, w in weights.items() if shards[t] == n) for n in range(1, count + 1)]
    assert sum(loads) == sum(weights.values())
    assert max(loads) - min(loads) <= max(weights.values(), default=0)
    assert divide(dict(reversed(weights.items())), count) == shards


def test_durations_of_an_earlier_run_decide_not_the_number_of_tests(tmp_path):
    times = {"long": 90, "a": 30, "b": 30, "c": 30}
    run(*(result("passed", test=test, seconds=s) for test, s in times.items())).save(tmp_path)
    assert parse_shard("1/2", str(tmp_path)).share(roll(*times)) == {"long"}
    assert parse_shard("2/2", str(tmp_path)).share(roll(*times)) == {"a", "b", "c"}


def test_tests_that_do_not_apply_weigh_nothing():
    tests = roll("a", "c") | roll("b", "d", required=False)
    assert all(Shard(n, 2, {}).share(tests) & {"a", "c"} for n in (1, 2))


def test_plan_tells_divisions_apart():
    tests = roll("a", "b", "c")
    first, second = (Shard(n, 2, {}).record(tests).plan for n in (1, 2))
    assert first == second != Shard(2, 2, {"a": 1, "b": 1, "c": 9}).record(tests).plan


@pytest.mark.parametrize("text", ["0/2", "3/2", "1", "1/0", "a/b", "", "1/257"])
def test_bad_shard(text):
    with pytest.raises(UsageError, match="--shard: "):
        parse_shard(text, None)
