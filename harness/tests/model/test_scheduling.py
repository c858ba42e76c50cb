from hypothesis import given, settings
from hypothesis import strategies as st

from crosswind.run.scheduling import interleaved, workers_for

PLENTY = 1 << 40


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([0, 0, 1, 5, 60])), st.integers(1, 40), st.sets(st.integers(0, 9)))
def test_order_keeps_every_test(seconds, workers, heavy):
    assert sorted(interleaved(seconds, workers, heavy)) == list(range(len(seconds)))


def test_longest_tests_come_first_when_the_run_cannot_end_before_them():
    seconds = [5] * 20 + [55, 60, 58]

    assert interleaved(seconds, workers=5)[:3] == [21, 22, 20]


def test_long_and_short_tests_are_mixed_in_a_long_run():
    seconds = [30] * 100 + [5] * 400

    ordered = [seconds[n] for n in interleaved(seconds, workers=10)]

    long_in_each_tenth = [ordered[n : n + 50].count(30) for n in range(0, 500, 50)]
    assert set(long_in_each_tenth[:9]) <= {10, 11}
    assert 30 not in ordered[-20:]


def test_one_that_will_not_run_follows_each_that_will():
    assert interleaved([0, 0, 9, 9, 9], workers=2) == [2, 0, 3, 1, 4]


def test_workers_follow_the_selection_and_the_machine():
    assert workers_for([5, 0, 0], cores=2, memory=PLENTY) == 0
    assert workers_for([60, 20, 20, 20], cores=2, memory=PLENTY) == 2
    assert workers_for([15] * 400, cores=2, memory=PLENTY) == 30
    assert workers_for([15] * 400, cores=2, memory=2 << 30) == 5


def test_tests_of_many_labs_do_not_get_a_worker_each():
    assert workers_for([160] * 100, cores=2, memory=PLENTY) == 32
    assert workers_for([160] * 100, cores=2, memory=PLENTY, further=1100) == 27


def test_an_engine_gets_fewer_labs_at_once():
    assert workers_for([15] * 400, cores=2, memory=PLENTY, containers=True) == 15
    assert workers_for([15] * 400, cores=64, memory=PLENTY, containers=True) == 24


def test_a_slow_build_gets_fewer_labs_at_once():
    assert workers_for([15] * 400, cores=2, memory=PLENTY, slowdown=4) == 8
    assert workers_for([15] * 400, cores=64, memory=8 << 30, slowdown=4) == 5


def test_heavy_tests_are_spread_out():
    order = interleaved([60, 60, 60] + [10] * 30, workers=2, heavy={0, 1, 2})

    assert [order.index(n) for n in range(3)] == [0, 10, 19]
