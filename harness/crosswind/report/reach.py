"""What a run with `--reach` called: the figures, and `reach.json`."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from crosswind.model.functions import LIBRARY, Function, shipped_scope, unpack
from crosswind.model.results import Run

REACH_FILE = "reach.json"


@dataclass(frozen=True)
class Reached:
    function: Function
    tests: Sequence[str]
    #: Why it is out of scope, if it is.
    excuse: str


@dataclass(frozen=True)
class Share:
    called: int
    total: int

    def __str__(self) -> str:
        # Rounded down, so that a figure never claims a goal that was missed.
        percent = f" ({100 * self.called // self.total}%)" if self.total else ""
        return f"{self.called:,} of {self.total:,}{percent}"


@dataclass(frozen=True)
class Part:
    """The functions of a program or a class."""

    name: str
    functions: Sequence[Reached]

    @property
    def all(self) -> Share:
        return _share(self.functions)

    @property
    def in_scope(self) -> Share:
        return _share([each for each in self.functions if not each.excuse])

    @property
    def uncalled(self) -> list[Reached]:
        return [each for each in self.functions if not each.tests]

    def programs(self) -> list["Part"]:
        return _divided(self.functions, lambda function: function.program)

    def classes(self) -> list["Part"]:
        return sorted(_divided(self.functions, lambda f: f.owner), key=lambda part: part.name)


def _share(functions: Sequence[Reached]) -> Share:
    return Share(sum(bool(each.tests) for each in functions), len(functions))


def _divided(functions: Iterable[Reached], key: Callable[[Function], str]) -> list[Part]:
    groups = defaultdict(list)
    for each in functions:
        groups[key(each.function)].append(each)
    return [Part(name, members) for name, members in groups.items()]


def reach_of(run: Run) -> list[Reached]:
    """Every watched function, with the tests in which it was called."""
    callers = defaultdict(list)
    for test, called in {each.test: each.called for each in run.results if each.called}.items():
        for number in unpack(called):
            callers[number].append(test)
    functions = [Function(*each) for each in run.functions]
    excuse = shipped_scope().excuse
    return [Reached(f, sorted(callers[number]), excuse(f)) for number, f in enumerate(functions)]


def halves(run: Run) -> list[Part]:
    """The daemons' own functions, and the library's. None for a run without `--reach`."""
    return _divided(reach_of(run), lambda f: LIBRARY if f.program == LIBRARY else "the daemons")


def figures(run: Run) -> list[str]:
    return [
        f"In {half.name}, the tests called {half.in_scope} of the functions in scope, "
        f"and {half.all} of all that are watched."
        for half in halves(run)
    ]


def write_reach(run: Run, folder: Path) -> None:
    if run.functions:
        rows = [{**each.function._asdict(), "tests": each.tests} for each in reach_of(run)]
        text = json.dumps({"schema": 1, "functions": rows})
        (folder / REACH_FILE).write_text(f"{text}\n", encoding="utf-8")
