"""Failures that are HTCondor's and already on record."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from crosswind.model import files
from crosswind.model.errors import UsageError
from crosswind.model.files import Document, Table, suggest
from crosswind.model.platforms import PlatformName
from crosswind.model.requirements import Catalogue
from crosswind.model.results import Result
from crosswind.model.versions import VersionRange, in_range

#: In a message, this parts a daemon's crash from the failure that the test itself then raised.
THEN_FAILED = "; the test then failed: "


def _pattern(text: str) -> str:
    try:
        matches_anything = re.search(text, "") is not None
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    if matches_anything:
        raise ValueError("matches every failure; quote a part of the failure's message")
    return text


class KnownIssue(Table):
    requirement: str
    #: Holds if any build that took part is in the range.
    versions: VersionRange
    #: Empty for every platform.
    platforms: list[PlatformName] = []
    #: Part of a test's id, where only some of the requirement's tests fail.
    test: str = ""
    signature: Annotated[str, AfterValidator(_pattern)]
    reference: str = Field(min_length=1)
    summary: str = ""
    #: A race: a pass does not show that it is fixed.
    intermittent: bool = False

    def covers(self, result: Result) -> bool:
        return (
            result.requirement == self.requirement
            and self.test in result.test
            and (not self.platforms or result.platform in self.platforms)
            and any(in_range(build.version, self.versions) for build in result.builds)
        )

    def explains(self, result: Result) -> bool:
        """A known symptom does not excuse a crash that came with it."""
        found = re.search(self.signature, result.message) if self.covers(result) else None
        return found is not None and found.start() < len(result.message.partition(THEN_FAILED)[0])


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


def recognise(result: Result, issues: Sequence[KnownIssue]) -> Result:
    """Turns a failure that is on record into `known`, and marks a result that a race covers."""
    if any(issue.intermittent and issue.covers(result) for issue in issues):
        result = result.model_copy(update={"intermittent": True})
    if result.outcome == "failed":
        for issue in issues:
            if issue.explains(result):
                return result.model_copy(update={"outcome": "known", "reference": issue.reference})
    return result


def fixed(results: Sequence[Result], issues: Sequence[KnownIssue]) -> list[str]:
    """The entries whose tests ran and all passed."""
    return [
        f"{issue.requirement} ({issue.reference})"
        for issue in issues
        if not issue.intermittent
        and {result.outcome for result in results if issue.covers(result)} == {"passed"}
    ]
