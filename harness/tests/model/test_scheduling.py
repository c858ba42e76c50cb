from hypothesis import given, settings
from hypothesis import strategies as st

from crosswind.run.scheduling import longest_first, workers_for

PLENTY = 1 << 40


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([0, 0, 1, 5, 60])))
def test_order_keeps_every_test_and_runs_the_longest_first(seconds):
    order = longest_first(seconds)

    assert sorted(order) == list(range(len(seconds)))
    assert [seconds[n] for n in order if seconds[n]] == sorted(filter(None, seconds), reverse=True)


def test_workers_follow_the_selection_and_the_machine():
    assert workers_for([5, 0, 0], cores=2, memory=PLENTY) == 0
    assert workers_for([60, 20, 20, 20], cores=2, memory=PLENTY) == 2
    assert workers_for([15] * 400, cores=2, memory=PLENTY) == 27
    assert workers_for([15] * 400, cores=2, memory=2 << 30) == 5


def test_tests_of_many_labs_do_not_get_a_worker_each():
    assert workers_for([160] * 100, cores=2, memory=PLENTY) == 32
    assert workers_for([160] * 100, cores=2, memory=PLENTY, further=900) == 28


def test_an_engine_gets_fewer_labs_at_once():
    assert workers_for([15] * 400, cores=2, memory=PLENTY, containers=True) == 14
    assert workers_for([15] * 400, cores=64, memory=PLENTY, containers=True) == 24


def test_a_slow_build_gets_fewer_labs_at_once():
    assert workers_for([15] * 400, cores=2, memory=PLENTY, slowdown=4) == 7
    assert workers_for([15] * 400, cores=64, memory=8 << 30, slowdown=4) == 5


def test_heavy_tests_are_spread_out():
    order = longest_first([60, 60, 60] + [10] * 30, heavy={0, 1, 2})

    assert [order.index(n) for n in range(3)] == [0, 9, 18]
