"""Failures that are HTCondor's and already on record."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from crosswind.model import files
from crosswind.model.errors import UsageError
from crosswind.model.failures import Failure, FailureKind, tell
from crosswind.model.files import BadKey, Document, Table, suggest
from crosswind.model.platforms import PlatformName
from crosswind.model.requirements import Catalogue
from crosswind.model.results import Result
from crosswind.model.test_ids import former_id, usual_id
from crosswind.model.variants import PLURALS, Network, Security, Timers, Variant
from crosswind.model.versions import FixedIn, VersionRange, has_fix, in_range

#: Failures that have nothing to do with each other. A pattern that finds most of them names none.
_UNRELATED = (
    "assert 2 == 1\n +  where 2 = JobReport(starts=2, host='worker', exit_code=0).starts",
    "worker: the startd died due to signal 11 (Segmentation fault)",
    "slots of worker: wanted some within 60 s, but saw [] from 0.0 s",
    "on submit, condor_q exited 1: Failed to fetch ads from a schedd",
    "job 1.0 terminated, but its output file did not come back",
    "needless restart of a running job after Evicted: submit-1.0 ran again",
)


def _pattern(text: str) -> str:
    try:
        search = re.compile(text).search
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    if search("") or sum(bool(search(each)) for each in _UNRELATED) > len(_UNRELATED) * 2 / 3:
        raise ValueError("matches every failure, or nearly; quote a part of the failure's message")
    return text


Pattern = Annotated[str, AfterValidator(_pattern)]
Word = Annotated[str, AfterValidator(str.lower)]


class KnownIssue(Table):
    requirement: str
    #: Holds if any build that took part is in the range and lacks the fix.
    versions: VersionRange = ""
    fixed_in: FixedIn = []
    #: Empty for every platform.
    platforms: list[PlatformName] = []
    #: Each is empty for every variant.
    networks: list[Network] = []
    securities: list[Security] = []
    timers: list[Timers] = []
    #: Part of a test's id, where only some of the requirement's tests fail.
    test: str = ""
    #: Each of these that is given must equal the failure's.
    kind: FailureKind | None = None
    host: Word = ""
    daemon: Word = ""
    #: Each of these that is given must be found in the failure's field; `signature` in its text.
    signature: Pattern = ""
    what: Pattern = ""
    wanted: Pattern = ""
    seen: Pattern = ""
    #: What a daemon logs wherever the defect strikes. It excuses nothing, and is a hint to
    #: whoever meets the defect in another test.
    logged: Pattern = ""
    reference: str = Field(min_length=1)
    summary: str = ""
    #: A race: a pass does not show that it is fixed.
    intermittent: bool = False

    @model_validator(mode="after")
    def _check_complete(self) -> Self:
        if not (self.signature or self.what or self.wanted or self.seen):
            raise BadKey("signature", "missing; add it, or one of `what`, `wanted` and `seen`")
        if not self.fixed_in and "versions" not in self.model_fields_set:
            raise BadKey("versions", "missing; add it, or `fixed_in`")
        return self

    def affects(self, version: str) -> bool:
        return in_range(version, self.versions) and not has_fix(version, self.fixed_in)

    def covers(self, result: Result) -> bool:
        if result.requirement != self.requirement:
            return False
        test = result.repeat_of or result.test
        variant = Variant().changed(result.variant)
        limits = {name: getattr(self, plural) for name, plural in PLURALS.items()}
        return (
            any(self.test in each for each in (test, usual_id(test), former_id(usual_id(test))))
            and all(not limits[name] or value in limits[name] for name, value in variant)
            and (not self.platforms or result.platform in self.platforms)
            and any(self.affects(build.version) for build in result.builds)
        )

    def names(self, failure: Failure, following: Sequence[Failure] = ()) -> bool:
        """A signature must begin in this failure, and may run on into what followed from it."""
        found = re.search(self.signature, tell([failure, *following]))
        patterns = (
            (self.what, failure.what),
            (self.wanted, failure.wanted),
            (self.seen, failure.seen),
        )
        return (
            found is not None
            and found.start() < len(failure.text)
            and self.kind in (None, failure.kind)
            and self.host in ("", failure.host)
            and self.daemon in ("", failure.daemon)
            and all(re.search(pattern, field) for pattern, field in patterns)
        )


class KnownIssuesFile(Document):
    issues: list[KnownIssue] = []


def load_known_issues(path: Path, catalogue: Catalogue) -> list[KnownIssue]:
    issues = files.load(path, KnownIssuesFile).issues
    for number, issue in enumerate(issues, start=1):
        if issue.requirement not in catalogue:
            raise UsageError(
                f"{path}: issues[{number}].requirement: unknown requirement "
                f"{issue.requirement!r}; {suggest(issue.requirement, catalogue)}"
            )
    return issues


def explanation(failures: Sequence[Failure], issues: Sequence[KnownIssue]) -> str:
    """The reference of the first failure's issue, if every failure has one. Otherwise empty.

    Each crash needs an issue of its own. The failure that ended the test is taken to follow from
    them. Any before that one, as of a subtest, is not.
    """
    health = [each for each in failures if each.of_health]
    own = [each for each in failures if not each.of_health]
    following = own[-1:] if health else []
    references = [
        next((issue.reference for issue in issues if issue.names(failure, after)), "")
        for group, after in ((health, following), (own[:-1] if health else own, []))
        for failure in group
    ]
    return references[0] if references and all(references) else ""


def recognise(results: Sequence[Result], issues: Sequence[KnownIssue]) -> list[Result]:
    """Makes one test's results `known` if its failures are on record under any of its rows."""
    covering = [issue for issue in issues if any(map(issue.covers, results))]
    update: dict[str, object] = {"intermittent": any(issue.intermittent for issue in covering)}
    first = results[0]
    if first.outcome == "failed" and (reference := explanation(first.failures, covering)):
        update.update(outcome="known", reference=reference)
    return [result.model_copy(update=update) for result in results]


def fixed(results: Sequence[Result], issues: Sequence[KnownIssue]) -> list[str]:
    """The entries whose tests ran and all passed."""
    names = (
        f"{issue.requirement} ({issue.reference})"
        for issue in issues
        if not issue.intermittent
        and {result.outcome for result in results if issue.covers(result)} == {"passed"}
    )
    return list(dict.fromkeys(names))
