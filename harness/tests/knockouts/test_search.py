"""The search, against a made-up world in which it is known which test notices which knockout."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from crosswind.knockout.search import Experiment, Search
from crosswind.model.functions import Function

TESTS = [f"test_{number}" for number in range(12)]
A, B = Function("condor_startd", "a()"), Function("condor_startd", "b()")


def noticing(noticed_by):
    def verdict(experiment):
        hit = any(experiment.test in noticed_by.get(each, ()) for each in experiment.functions)
        return "fail" if hit else "pass"

    return verdict


def carry_out(search, verdict, labs=1, limit=5000):
    running, done = [], []
    while len(done) < limit:
        while len(running) < labs and (new := next(search.wanted(running), None)):
            running.append(new)
        if not running:
            break
        done.append((running[0], verdict(running[0])))
        search.note(running.pop(0), done[-1][1])
    return done


@st.composite
def worlds(draw):
    callers, noticed_by = {}, {}
    for number in range(draw(st.integers(1, 12))):
        function = Function("condor_startd", f"f{number}()")
        callers[function] = draw(st.sets(st.sampled_from(TESTS)) | st.just(set(TESTS)))
        noticed_by[function] = callers[function] & draw(st.sets(st.sampled_from(TESTS), max_size=3))
    return callers, noticed_by


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(worlds(), st.integers(1, 8), st.integers(0, 40))
def test_search_finds_what_trying_every_pair_would_even_if_it_is_interrupted(world, labs, stop):
    callers, noticed_by = world
    before = carry_out(Search(TESTS, callers), noticing(noticed_by), labs, limit=stop)
    search = Search(TESTS, callers)
    for each in before:
        search.note(*each)

    carry_out(search, noticing(noticed_by), labs)

    for function, tests in callers.items():
        expected = "caught" if noticed_by[function] else "survived" if tests else "not reached"
        assert search.standing(function) == expected
        assert search.catcher(function) in (noticed_by[function] or {None})


def test_quickest_tests_come_first_and_the_first_failure_ends_it():
    search = Search(TESTS, {A: set(TESTS[2:])})

    done = carry_out(search, noticing({A: set(TESTS[4:])}))

    alone = [Experiment(TESTS[number], frozenset([A])) for number in (2, 3, 4, 4)]
    assert [each for each, _ in done] == [*alone, Experiment(TESTS[4])]


def test_survivors_share_their_labs():
    functions = [Function("condor_startd", f"f{number}()") for number in range(20)]

    done = carry_out(Search(TESTS, dict.fromkeys(functions, frozenset(TESTS))), noticing({}))

    assert Counter(len(each.functions) for each, _ in done) == {1: 20 * 3, 20: len(TESTS) - 3}


def test_failure_that_does_not_repeat_catches_nothing():
    search, verdicts = Search(TESTS, {A: {TESTS[0]}}), iter(["fail", "pass"])

    carry_out(search, lambda each: next(verdicts) if each.functions else "pass")

    assert search.standing(A) == "survived"


def test_test_that_fails_without_any_knockout_catches_nothing():
    search = Search(TESTS, {A: {TESTS[0]}})

    carry_out(search, lambda each: "fail")

    assert search.standing(A) == "survived"


def test_error_catches_nothing_and_does_not_hide_a_failure_beside_it():
    def verdict(experiment):
        if experiment.test == TESTS[-1] and experiment.functions:
            return "incomplete" if A in experiment.functions else "fail"
        return "pass"

    search = Search(TESTS, {A: set(TESTS), B: set(TESTS)})
    carry_out(search, verdict)

    assert (search.standing(A), search.standing(B)) == ("survived", "caught")
