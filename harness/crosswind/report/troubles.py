"""The tests that did not pass, with like ones in one group."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

from crosswind.model.failures import with_stacks
from crosswind.model.results import Result, Run
from crosswind.report.tally import LABELS, Tested, label, natural, tests_of
from crosswind.report.wording import counted, first_line, listed, where, without_numbers

_MAX_NAMED, _MAX_PLACES, _MAX_FRAMES = 3, 6, 5
_HAPPENED = {
    "failed": "failed",
    "error": "ended in an error, which says nothing about HTCondor,",
    "not run": "did not run",
    "changed": "saw a change in merely observed behaviour, which fails nothing,",
    "known": "met the known issue {}",
}


@dataclass(frozen=True)
class Group:
    tests: list[Tested]

    @property
    def first(self) -> Result:
        return self.tests[0].result

    @property
    def label(self) -> str:
        return label(self.first)

    @property
    def requirements(self) -> list[str]:
        return sorted({name for test in self.tests for name in test.requirements}, key=natural)

    @property
    def sentence(self) -> str:
        """What happened, to which tests and where. The reason is `first.message`."""
        names, count = self.requirements, len(self.tests)
        about = listed(names, _MAX_NAMED, "more requirements")
        platforms = listed((where(each.result) for each in self.tests), _MAX_PLACES)
        if not self.first.test:
            return f"Nothing tested {about} on {platforms}."
        subject = "The test" if count == 1 else counted(count, "test")
        alike = " in the same way" * (count > 1 and self.label == "failed")
        happened = _HAPPENED[self.label].format(self.first.reference)
        return f"{subject} of {about} {happened}{alike} on {platforms}."

    def details(self, run: Run) -> Iterator[str]:
        """The sentences that go under `sentence`, one line each."""
        first = self.first
        ran = first.outcome != "not-run"
        if ran and (row := run.requirements.get(first.requirement)):
            yield f"{first.requirement} requires: {row.text}"
        yield f"{'What happened' if ran else 'The reason'}: {first_line(first.message, 500)}"
        for crash in with_stacks(first.failures)[:1]:
            yield f"The stack of the {crash.daemon} on {crash.host}, innermost first:"
            yield from (first_line(frame, 160) for frame in crash.stack.splitlines()[:_MAX_FRAMES])
        yield from (f"Diagnosis: {finding.summary}" for finding in first.diagnosis[:1])
        yield from self.resemblances

    @property
    def resemblances(self) -> list[str]:
        return resemblances(each.result for each in self.tests)


def resemblances(results: Iterable[Result]) -> list[str]:
    alike = {each.reference: each.summary for result in results for each in result.resembles}
    return [f"This looks like the known defect {r}. {said}".strip() for r, said in alike.items()]


def left_off(groups: list[Group]) -> Iterator[str]:
    if number := sum(len(group.tests) for group in groups):
        yield f"report.html has {counted(number, 'more test')} like these."


def _likeness(result: Result) -> Hashable:
    if result.outcome == "known":
        return result.reference
    if result.outcome == "not-run":
        return bool(result.test), result.message
    typed = frozenset(
        (each.kind, each.daemon, without_numbers(each.wanted or first_line(each.text)))
        for each in result.failures
    )
    return typed or without_numbers(first_line(result.message))


def _grouped(tests: Iterable[Tested]) -> list[Group]:
    alike: dict[Hashable, list[Tested]] = defaultdict(list)
    for test in sorted(tests, key=lambda each: natural(each.result.requirement)):
        alike[label(test.result), _likeness(test.result)].append(test)
    groups = map(Group, alike.values())
    return sorted(groups, key=lambda group: (LABELS.index(group.label), -len(group.tests)))


@dataclass(frozen=True)
class Troubles:
    """In each list the worst come first, and of those the largest."""

    failures: list[Group]
    #: Required, and not run.
    missing: list[Group]
    known: list[Group]
    #: Not run, and not required with what was supplied.
    inapplicable: list[Group]


def troubles(run: Run) -> Troubles:
    tests = tests_of(run)

    def labelled(*labels: str) -> list[Group]:
        return _grouped(each for each in tests if each.applies and label(each.result) in labels)

    return Troubles(
        labelled("failed", "error", "changed"),
        labelled("not run"),
        labelled("known"),
        _grouped(each for each in tests if not each.applies),
    )
