"""Decides, from the experiments so far, which knockouts are caught and what to try next.

A function is first knocked out alone, in the quickest tests that reach it. To go on like that
would cost a whole profile for each survivor. So after that the knockouts share a lab: a pass
clears them all of that test, and a failure is divided until one function is left.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from itertools import chain
from typing import Literal, NamedTuple

from crosswind.model.functions import Function
from crosswind.model.results import Verdict

Standing = Literal["caught", "survived", "not reached", "undecided"]

_TESTS_ALONE = 3
#: A failure often waits out a deadline, so a few wide steps are quicker than many halvings.
_PARTS = 4
#: One failure may be the machine's fault.
_FAILURES_TO_CATCH = 2


class Experiment(NamedTuple):
    """One test, with these functions knocked out. With none, it is a control."""

    test: str
    functions: frozenset[Function] = frozenset()


class Search:
    def __init__(self, tests: Sequence[str], callers: Mapping[Function, Set[str]]) -> None:
        """`tests` are in the order in which to try them. `callers` are those that reach each."""
        self._tests = tests
        self._reaching = {f: [test for test in tests if test in callers[f]] for f in callers}
        self._verdicts: dict[Experiment, list[Verdict]] = defaultdict(list)
        #: The tests that each function has yet to be cleared of.
        self._untried = {f: dict.fromkeys(tests) for f, tests in self._reaching.items()}
        #: The tests that failed without only this function, and have not been discounted.
        self._accusing: dict[Function, list[str]] = defaultdict(list)

    def note(self, experiment: Experiment, verdict: Verdict) -> None:
        self._verdicts[experiment].append(verdict)
        test, functions = experiment
        if not functions:
            self._clear(test, self._reaching if verdict != "pass" else ())
        elif verdict == "pass" or (verdict == "incomplete" and len(functions) == 1):
            self._clear(test, functions)
        elif len(functions) == 1:
            (function,) = functions
            if test in self._untried.get(function, ()) and test not in self._accusing[function]:
                self._accusing[function].append(test)

    def _clear(self, test: str, functions: Collection[Function]) -> None:
        for function in self._untried.keys() & functions:
            self._untried[function].pop(test, None)
            if test in self._accusing[function]:
                self._accusing[function].remove(test)

    def catcher(self, function: Function) -> str | None:
        accusing = self._accusing[function]
        return next((test for test in accusing if not self._to_confirm(test, function)), None)

    def standing(self, function: Function) -> Standing:
        if not self._reaching[function]:
            return "not reached"
        if self.catcher(function):
            return "caught"
        return "undecided" if self._untried[function] else "survived"

    def reached_by(self, function: Function) -> int:
        return len(self._reaching[function])

    def wanted(self, running: Collection[Experiment]) -> Iterator[Experiment]:
        """What could start now, the most useful first. Ask again after starting one."""
        # While a failure is being confirmed, any lab with that knockout might only repeat it.
        free = [f for f, tests in self._untried.items() if tests and not self._accusing[f]]
        parts = list(self._parts(set(free)))
        busy = {each.test for each in chain(running, parts)}
        fresh = [f for f in free if self.reached_by(f) - len(self._untried[f]) < _TESTS_ALONE]
        alone = (Experiment(next(iter(self._untried[f])), frozenset([f])) for f in fresh)
        together = () if fresh else self._together(free, busy)
        everything = chain(self._confirmations(), parts, alone, together)
        return (each for each in everything if each not in running)

    def _confirmations(self) -> Iterator[Experiment]:
        for function, tests in self._accusing.items():
            if tests and not self.catcher(function):
                yield from self._to_confirm(tests[0], function)

    def _to_confirm(self, test: str, function: Function) -> list[Experiment]:
        needed = {Experiment(test, frozenset([function])): _FAILURES_TO_CATCH, Experiment(test): 1}
        return [each for each, runs in needed.items() if len(self._verdicts.get(each, ())) < runs]

    def _parts(self, free: set[Function]) -> Iterator[Experiment]:
        """Of each shared lab that did not pass, unless an accused function may explain that."""
        for (test, functions), verdicts in reversed(self._verdicts.items()):
            if len(functions) < 2 or "pass" in verdicts or any(map(self._accusing.get, functions)):
                continue
            for start in range(_PARTS):
                part = Experiment(test, frozenset(sorted(functions)[start::_PARTS]))
                pending = any(test in self._untried[f] for f in part.functions & free)
                if pending and part not in self._verdicts:
                    yield part

    def _together(self, free: Sequence[Function], busy: set[str]) -> Iterator[Experiment]:
        for test in (each for each in self._tests if each not in busy):
            if sharing := frozenset(f for f in free if test in self._untried[f]):
                yield Experiment(test, sharing)
