"""The known defects that a failure looks like, though they were recorded for other tests."""

import re
from collections.abc import Iterable, Sequence

from crosswind.model.known_issues import KnownIssue
from crosswind.model.results import Resemblance, Result


def resemblances(
    result: Result, issues: Sequence[KnownIssue], logs: Iterable[str]
) -> list[Resemblance]:
    """Goes by the daemons' own words, since a test's words mean nothing in another test."""
    present = [
        issue
        for issue in issues
        if any(issue.affects(build.version) for build in result.builds)
        and (not issue.platforms or result.platform in issue.platforms)
    ]
    telltales = {issue.logged for issue in present if issue.logged}
    seen = {pattern for text in logs for pattern in telltales if re.search(pattern, text)}
    found = {issue.reference: issue.summary for issue in reversed(present) if issue.logged in seen}
    return [Resemblance(reference=name, summary=text) for name, text in sorted(found.items())]
