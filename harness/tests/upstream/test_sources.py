"""What the catalogue may call a promise."""

import re

from .figures import CATALOGUE


def test_row_says_that_it_is_not_promised_exactly_when_it_is_observed():
    said = {name for name, row in CATALOGUE.items() if row.source.startswith("Not promised")}

    assert said == {name for name, row in CATALOGUE.items() if row.kind == "observed"}


def test_every_row_cites_htcondor_and_none_cites_crosswind():
    for name, row in CATALOGUE.items():
        assert re.search(r"manual: |version history \d|\w\.(cpp|in)\b", row.source), name
        assert not re.search(r"reports/|docs/|\.md\b|administrator's report", row.source), name
