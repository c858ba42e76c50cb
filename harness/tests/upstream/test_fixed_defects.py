"""Each defect that upstream has fixed fails its tests before the fix, and passes them after."""

import pytest

from ..commands import command
from .figures import BEFORE, FIXED


def results(folder, ticket, source):
    """Runs the tests of one defect on one build."""
    tests = (" and ".join(filter(None, (each.requirement, each.test))) for each in FIXED[ticket])
    words = f"linux-x86_64 and ({' or '.join(tests)})"
    folder.mkdir()
    ran = command(folder, "crosswind", "run", f"--build={source}", "--out=out", "-n0", "-k", words)
    assert ran.status == 0, ran.stdout
    return [row for row in ran.record["results"] if row["outcome"] != "not-run"]


@pytest.mark.slow
@pytest.mark.parametrize("ticket", FIXED)
def test_defect_is_caught_before_its_fix_and_not_after(tmp_path, ticket):
    before = results(tmp_path / "before", ticket, "debian:trixie")
    after = results(tmp_path / "after", ticket, "debian:forky")

    assert {build["version"] for row in before for build in row["builds"]} == {BEFORE}
    assert ("known", FIXED[ticket][0].reference) in {
        (row["outcome"], row["reference"]) for row in before
    }
    assert {row["outcome"] for row in after} == {"passed"}
