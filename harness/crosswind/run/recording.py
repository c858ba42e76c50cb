"""Gathers what becomes of each test, and makes the record of the run from it."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version

from pydantic import BaseModel

from crosswind.condor.redaction import redact
from crosswind.condor.site_settings import Setting, setting_records, timers_in_force
from crosswind.model.errors import HarnessError
from crosswind.model.known_issues import fixed
from crosswind.model.platforms import PLATFORMS
from crosswind.model.results import RequirementRecord, Result, Run
from crosswind.model.test_ids import usual_id
from crosswind.model.verdict import judge, uncovered, worst
from crosswind.run.options import Options
from crosswind.run.scope import Scope
from crosswind.run.shards import Roll
from crosswind.system.cache import digest

UNFINISHED = "the run did not reach its end"


class Census(BaseModel):
    """What collection found. With several workers, each of them finds the same."""

    roll: Roll = {}
    #: The name by which pytest knows each test. Tests in two files may share one.
    nodeids: dict[str, str] = {}
    #: What is wrong with a test's markers or topology.
    mistake: str = ""


class Recording:
    """Nothing that it has been told is lost: of several accounts of a test, the worst stands."""

    def __init__(self, options: Options, scope: Scope) -> None:
        self.census = Census()
        self.started = time.time()
        #: What `--config` and `--set` come to, by role.
        self.site: dict[str, list[Setting]] = {"all": []}
        self._options = options
        self._scope = scope
        self._unreached: dict[str, list[Result]] = {}
        #: By test, and then by the moment at which an attempt at it began.
        self._attempts: dict[str, dict[float, list[Result]]] = defaultdict(dict)
        self._problems: dict[str, None] = {}

    @property
    def is_empty(self) -> bool:
        return not (self._unreached or self._attempts)

    @property
    def has_problems(self) -> bool:
        return bool(self._problems)

    def expect(self, census: Census) -> None:
        if not (self.census.roll or self.census.mistake):
            self.census = census
            self._unreached = {
                test: [Result.model_validate(row) for row in rows]
                for test, rows in census.roll.items()
            }

    def note(self, results: list[Result]) -> None:
        """Replaces the earlier results of the same attempt, which these include."""
        self._attempts[results[0].test][results[0].started] = results

    def note_problem(self, problem: str) -> None:
        self._problems[problem] = None

    def note_failed_report(self, nodeid: str, test: str | None, text: str) -> None:
        """pytest counts a failure, so the record must have one. A dead worker names no `test`."""
        named = [each for each, known in self.census.nodeids.items() if known == nodeid]
        tests = [test] if test else [each for each in named if each not in self._attempts] or named
        if not (tests := [each for each in tests if each in self._unreached]):
            self.note_problem(f"{nodeid}, a test without a lab, failed")
        for each in tests:
            standing = self._standing(each)
            if not any(r.required and r.outcome in ("failed", "error") for r in standing):
                lost = {"outcome": "error", "message": text, "required": True, "reference": ""}
                self._attempts[each][-1] = [r.model_copy(update=lost) for r in standing]

    def _standing(self, test: str) -> list[Result]:
        accounts = list(self._attempts.get(test, {}).values()) or [self._unreached[test]]
        return [worst(alike) for alike in zip(*accounts, strict=True)]

    def run(self, problems: Sequence[str] = (), failures_counted: int = 0) -> Run:
        """`failures_counted` is pytest's own figure, which a pass must agree with."""
        options, scope, settings = self._options, self._scope, self._options.settings
        results, tested = self._results()
        problems = [*problems, *self._problems, *scope.problems]
        problems += [f"nothing ran on {p}" for p in sorted(options.required_platforms - tested)]
        if failures_counted and judge(results, problems) == "pass":
            problems.append(f"pytest counted {failures_counted} failure(s) that no result shows")
        no_longer = fixed(results, options.known_issues)
        builds = [*settings.supply.records(), *(b for each in results for b in each.builds)]
        rows = {each.requirement: options.catalogue.get(each.requirement) for each in results}
        seeded = any(each.suite == "chaos" for each in results)
        chaos = [f"--seed={options.seed}", f"--minutes={options.minutes:g}"]
        chaos += [f"--corpus={options.corpus.folder}"] if options.corpus else []
        return Run(
            verdict=judge(results, problems, stale_known=options.strict_known and bool(no_longer)),
            seconds=round(time.time() - self.started, 1),
            started=self.started,
            crosswind=version("crosswind"),
            profile=scope.profile,
            selection=scope.selection,
            runtime=settings.runtimes.usual,
            variant=settings.variant.unusual,
            spared=sorted(scope.spared),
            config_sha256=settings.site_config.sha256,
            known_issues_sha256=digest(repr(options.known_issues)),
            requirements_sha256=digest(repr(sorted(options.catalogue.items()))),
            shard=options.shard.record(self.census.roll) if options.shard else None,
            builds=sorted({(b.name, b.platform): b for b in builds}.values(), key=lambda b: b.name),
            slowdown=settings.slowdown,
            options=[*map(redact, options.arguments), *(chaos if seeded else ())],
            timers=timers_in_force(self.site, settings.variant.timers),
            site_config=setting_records(self.site),
            problems=problems,
            fixed=no_longer,
            strict_known=options.strict_known,
            requirements={
                name: RequirementRecord(
                    text=row.text, source=row.source, kind=row.kind, one_platform=row.one_platform
                )
                for name, row in rows.items()
                if row
            },
            knocked_out=list(settings.knocked_out),
            results=results,
            functions=self._watched(),
        )

    def _watched(self) -> list[tuple[str, str]]:
        """A build that could not be had has no functions, and its tests say why."""
        with contextlib.suppress(HarnessError):
            if (probe := self._options.settings.probe()) and probe.watching:
                return list(probe.functions)
        return []

    def _results(self) -> tuple[list[Result], set[str]]:
        """This run's results, and the platforms that it or another of its shards tests."""
        options, scope, roll = self._options, self._scope, self.census.roll
        results = [r for test in self._unreached | self._attempts for r in self._standing(test)]
        if scope.profile and scope.owed:
            owing = {each.platform for each in results if each.required}
            platforms = [p for p in PLATFORMS if p in owing or p in options.required_platforms]
            runtime, variant = options.settings.runtimes.usual, options.settings.variant.unusual
            # A test's further runs do not stand in for its usual one.
            usual = [each for each in results if usual_id(each.test) == each.test]
            results += [
                gap
                for gap in uncovered(usual, scope.owed, scope.profile, platforms, runtime, variant)
                if not (gap.platform in scope.spared and scope.owed[gap.requirement].one_platform)
            ]
        # The other shards' tests count towards coverage, and are theirs to answer for.
        theirs = roll.keys() - options.shard.share(roll) if options.shard else set()
        tested = {
            each.platform
            for each in results
            if each.outcome != "not-run" or (each.test in theirs and each.required)
        }
        return [each for each in results if each.test not in theirs], tested
