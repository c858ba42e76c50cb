"""What is said of a run as a whole, in the same sentences in every report."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from crosswind.model.results import BuildRecord, Result, Run
from crosswind.model.variants import name_of
from crosswind.report import reach
from crosswind.report.tally import counts, tests_of
from crosswind.report.wording import counted, first_line, listed, where

_MAX_NAMED = 20
_OUTCOMES = {
    "failed": "failed",
    "error": "ended in an error",
    "not run": "did not run",
    "changed": "saw an observed behaviour change",
    "known": "met a known issue",
    "passed": "passed",
}


def scope(run: Run) -> str:
    whole = f"the {run.profile} profile" if run.profile else "the run"
    whole = f"the selection `{run.selection}`" if run.selection else whole
    whole += f" in the {name_of(run.variant)} variant" * bool(run.variant)
    return f"shard {run.shard.index}/{run.shard.count} of {whole}" if run.shard else whole


def outcome(run: Run) -> str:
    """As in "2 tests failed and 70 passed", with the verdict's reason if the counts lack it."""
    found = counts(tests_of(run))
    clauses = [
        f"{number if position else counted(number, 'test')} {_OUTCOMES[name]}"
        for position, (name, number) in enumerate(found.items())
    ]
    said = listed(clauses or ["no test ran"])
    if run.verdict == "fail" and "failed" not in found:
        return f"{said}, but a known issue no longer fails"
    if run.verdict == "incomplete" and run.problems:
        return f"{said}; {first_line(run.problems[0]).rstrip('.')}"
    return said


def headline(run: Run) -> str:
    """Scripts look for its first word."""
    return f"{run.verdict.upper()} for {scope(run)}: after {run.seconds:.0f} s, {outcome(run)}."


def described(build: BuildRecord) -> str:
    replaced = f", with {listed(build.replaced)} replaced," if build.replaced else ""
    return f"HTCondor {build.version}{f' from {build.source}' * bool(build.source)}{replaced}"


def builds(run: Run) -> Iterator[str]:
    platforms: dict[tuple[str, str], list[str]] = defaultdict(list)
    for build in run.builds:
        platforms[build.name, described(build)].append(build.platform)
    for (name, what), own in platforms.items():
        yield f"The {name} build is {what} for {listed(own)}."


def remarks(run: Run) -> Iterator[str]:
    """What a reader should know that belongs to no one failure."""
    yield from (f"The run is incomplete: {problem.rstrip('.')}." for problem in run.problems)
    yield from (f"The known issue {each} no longer fails, so remove it." for each in run.fixed)
    if knobs := [each.knob for each in run.site_config if each.fate != "kept"]:
        yield f"Of the site's settings, the hosts did not get {listed(knobs, _MAX_NAMED)}."
    if run.slowdown != 1:
        yield f"Every deadline was {run.slowdown:g} times as long as usual."
    if run.knocked_out:
        yield f"On linux-x86_64, {listed(run.knocked_out, _MAX_NAMED)} did nothing."
    yield from reach.figures(run)
    tests = [each for each in tests_of(run) if each.result.outcome != "not-run"]
    yield from _rates([each.result for each in tests if each.result.repeat_of])
    if apart := sum(each.result.outside_promise for each in tests):
        yield f"{counted(apart, 'test')} mixed versions outside upstream's compatibility promise."
    for result in (each.result for each in tests if each.result.measured):
        figures = listed(f"{name} {value:g}" for name, value in result.measured.items())
        yield f"The test of {result.requirement} on {where(result)} measured {figures}."


def _rates(repeated: list[Result]) -> Iterator[str]:
    """Under `--count`. A repetition that ended in an error neither passed nor failed."""
    judged = Counter(each.repeat_of for each in repeated if each.outcome != "error")
    failed = Counter(each.repeat_of for each in repeated if each.outcome in ("failed", "known"))
    shown = judged if len(judged) <= _MAX_NAMED else failed
    for test in sorted(shown, key=lambda test: -failed[test]):
        yield f"The test {test} failed in {failed[test]} of {judged[test]} repetitions."
    if steady := len(judged) - len(shown):
        yield f"{counted(steady, 'test')} failed in no repetition."
