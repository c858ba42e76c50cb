"""The shipped known issues, and the defects among them that the README counts."""

from crosswind.model import shipped
from crosswind.model.known_issues import load_known_issues
from crosswind.model.requirements import load_catalogue

CATALOGUE = load_catalogue(sorted(shipped.SUITES.glob("requirements*.toml")))
ISSUES = load_known_issues(shipped.SUITES / "known_issues.toml", CATALOGUE)

BEFORE, AFTER = "23.9.6", "25.14.1"

#: By ticket, the issues that were fixed between those two. A race is left out, since no single run
#: is sure to show it.
FIXED = {}
for issue in sorted(ISSUES, key=lambda each: each.reference):
    ended = issue.affects(BEFORE) and not issue.affects(AFTER)
    if ended and issue.fixed_in and not issue.intermittent:
        FIXED.setdefault(issue.reference, []).append(issue)
