"""The ways of spreading two builds over a test's hosts, and what some pairs need."""

import pytest

from crosswind.testing import in_range

PREVIOUS = {"build": "previous"}


def on_previous(topology, *choices):
    """Repeats a test with the hosts of each choice, such as "cm+submit", on `previous`."""
    cases = [
        pytest.param(
            choice,
            id=f"previous={choice}",
            marks=pytest.mark.topology(topology, **dict.fromkeys(choice.split("+"), PREVIOUS)),
        )
        for choice in choices
    ]
    return pytest.mark.parametrize("mix", cases)


def make_slots_matchable(lab):
    """The workaround of reports/findings/old-matchmaker-new-slot.md, for the pairs that need it.

    UPG-01 and UPG-02 go without. Other rows would only repeat that failure, and test nothing else.
    """
    versions = [node.version for node in lab.nodes]
    if all(any(in_range(each, span) for each in versions) for span in ("<23.10", ">=25.12")):
        for node in lab.all("execute"):
            node.configure(CATALOG_SPACE="$(SUM_OF_CATALOGS)")
