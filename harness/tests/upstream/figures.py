"""The shipped known issues, and the defects among them that the README counts."""

import re

from crosswind.model import shipped
from crosswind.model.known_issues import load_known_issues
from crosswind.model.requirements import load_catalogue

CATALOGUE = load_catalogue([shipped.SUITES / "requirements.toml"])
ISSUES = load_known_issues(shipped.SUITES / "known_issues.toml", CATALOGUE)

BEFORE, AFTER = "23.9.6", "25.14.1"


def defect_of(issue):
    """Its ticket. Where a ticket has several fixes, the letter of the requirement is added."""
    return issue.reference + "".join(re.findall(r"^DEF-\d+([A-Z])$", issue.requirement))


#: By defect, the issues that were fixed between those two. A race is left out, since no single run
#: is sure to show it.
FIXED = {}
for issue in sorted(ISSUES, key=lambda each: each.reference):
    ended = issue.affects(BEFORE) and not issue.affects(AFTER)
    if ended and issue.fixed_in and not issue.intermittent:
        FIXED.setdefault(defect_of(issue), []).append(issue)
