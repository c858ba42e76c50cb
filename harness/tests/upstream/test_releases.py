"""The versions in known issues and in the suites, against HTCondor's release tags."""

import csv
import re
from pathlib import Path

import pytest

from crosswind.model import shipped
from crosswind.model.errors import UsageError
from crosswind.model.known_issues import load_known_issues
from crosswind.model.versions import has_fix, in_range

from ..commands import ON_X86_64, run_suite
from .figures import CATALOGUE, ISSUES, defect_of

#: Made by derive.py, from the tagged source.
TABLE = list(csv.DictReader(Path(__file__).with_name("releases.csv").read_text().splitlines()))
RELEASES = [row["release"] for row in TABLE]

#: The feature that each range in a suite stands for. A range with `<` stands for its lack.
RANGES = {
    ("activate/test_ending.py", ">=24.7"): "JOB_DONE_COMMAND",
    ("activate/test_ending.py", ">=25.11"): "CLEANING",
    ("activate/test_sandbox.py", ">=24.9"): "COMMON_FILES",
    ("activate/test_transfer.py", ">=25.4"): "BACKGROUND_OUTPUT",
    ("activate/test_transfer_retries.py", ">=24.5"): "INPUT_RETRY",
    ("ads/test_expiry.py", ">=23.2"): "STARTD_DAEMON_AD",
    ("ads/test_slots.py", ">=23.2"): "STARTD_DAEMON_AD",
    ("claim/test_leases.py", ">=25.4"): "SCHEDD_CLAIM_LEASES",
    ("claim/test_next_job.py", ">=23.8"): "COOL_DOWN",
    ("flocking/test_direct_attach.py", ">=24.9"): "ATTACH_AS_DAEMON",
    ("network/test_private_networks.py", ">=25.13"): "CCB_RELAY",
    ("network/test_site_shapes.py", ">=25.13"): "CCB_RELAY",
    ("network/test_submit_behind_nat.py", "<25.13"): "CCB_RELAY",
    ("network/test_submit_behind_nat.py", ">=25.13"): "CCB_RELAY",
    ("upgrade/mixes.py", "<23.10"): "ELVIS_OPERATOR",
    ("upgrade/mixes.py", ">=25.12"): "CATALOG_SPACE",
}


def having(column, value="1"):
    return [row["release"] for row in TABLE if row[column] == value]


def but_for_releases(issue):
    return issue.model_dump(exclude={"versions", "fixed_in"})


def affected(issues):
    return [each for each in RELEASES if any(issue.affects(each) for issue in issues)]


@pytest.mark.parametrize(
    "issue",
    [each for each in ISSUES if each.reference.startswith("HTCONDOR-")],
    ids=lambda issue: f"{issue.requirement}-{issue.reference}",
)
def test_issue_with_a_ticket_applies_exactly_to_the_releases_that_lack_its_fix(issue):
    # A defect that came into several series, each at a release of its own, has an entry for each.
    entries = [each for each in ISSUES if but_for_releases(each) == but_for_releases(issue)]

    assert affected(entries) == having(defect_of(issue))


@pytest.mark.parametrize(
    "finding",
    [each for each in TABLE[0] if (shipped.ROOT / f"reports/findings/{each}.md").exists()],
)
def test_finding_applies_from_the_release_that_brought_its_cause(finding):
    issues = [each for each in ISSUES if Path(each.reference).stem == finding]
    # The second half of starter-lingers has another cause, which has not been dated.
    issues = [each for each in issues if each.test != "-output]"]

    assert issues
    for issue in issues:
        assert affected([issue]) == having(finding), issue.requirement


@pytest.mark.parametrize(("place", "feature"), RANGES.items(), ids=str)
def test_range_in_a_suite_holds_exactly_the_releases_that_it_stands_for(place, feature):
    file, versions = place

    assert f'"{versions}"' in (shipped.SUITES / file).read_text()
    inside = [each for each in RELEASES if in_range(each, versions)]
    assert inside == having(feature, "0" if versions.startswith("<") else "1")


def test_every_range_in_the_suites_is_held_to_the_tags():
    found = {
        (path.relative_to(shipped.SUITES).as_posix(), versions)
        for path in shipped.SUITES.rglob("*.py")
        for versions in re.findall(r'"([<>]=?2[3-9](?:\.[0-9.,<>=]+)?)"', path.read_text())
    }

    assert found == set(RANGES)


@pytest.mark.parametrize(
    ("version", "fixed"),
    [
        ("23.0.28", False),
        ("24.0.13", False),
        ("24.0.14", True),
        ("24.1.1", False),
        ("24.12.13", False),
        ("24.12.14", True),
        ("25.0.2", False),
        ("25.0.3", True),
        ("25.2.1", False),
        ("25.3.1", True),
        ("25.14.1", True),
        ("26.0.1", True),
    ],
)
def test_each_series_has_the_fix_from_its_own_release_on(version, fixed):
    assert has_fix(version, ["25.3.1", "24.0.14", "24.12.14", "25.0.3"]) == fixed


def test_series_that_was_left_out_lacks_the_fix_unless_it_is_newer():
    fixed = [each for each in ("24.0.30", "25.0.13", "26.0.1") if has_fix(each, ["25.8.2"])]

    assert fixed == ["26.0.1"]


def load(folder, lines):
    path = folder / "known.toml"
    path.write_text(
        f'schema = 1\n[[issues]]\nrequirement = "ADS-03"\nseen = "x"\nreference = "T-1"\n{lines}'
    )
    return load_known_issues(path, CATALOGUE)[0]


def test_versions_and_fixed_in_must_both_hold(tmp_path):
    issue = load(tmp_path, 'versions = ">=25.0.12"\nfixed_in = ["25.0.13", "25.2.1"]')

    assert affected([issue]) == ["25.0.12", "25.1.0"]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("", "versions: missing; add it, or `fixed_in`"),
        ("fixed_in = []", "versions: missing"),
        ('fixed_in = ["24.9"]', "'24.9' is not a release; write all three numbers"),
        ('fixed_in = ["v24.0.3"]', "'v24.0.3' is not a release"),
        ('fixed_in = ["24.0.3", "24.0.4"]', "24.0.3 and 24.0.4 are both of 24.0"),
        ('fixed_in = "24.0.3"', "fixed_in: .*list"),
    ],
)
def test_mistake_in_fixed_in_is_named(tmp_path, lines, said):
    with pytest.raises(UsageError, match=said):
        load(tmp_path, lines)


NEEDS = """
    @pytest.mark.requirement("{id}")
    @pytest.mark.applies(fixed_in={fixed_in})
    @pytest.mark.unstarted
    def test_{name}(lab, execute):
        assert not execute.daemons()
"""


def test_test_that_needs_a_change_runs_only_on_a_build_that_has_it(tmp_path):
    body = NEEDS.format(id="ADS-03", name="has", fixed_in=["23.0.12", "23.8.1"])
    body += NEEDS.format(id="ADS-04", name="lacks", fixed_in=["23.0.19", "23.10.19"])

    ran = run_suite(tmp_path, body, *ON_X86_64)

    assert (ran.status, ran.result("ADS-03")["outcome"]) == (0, "passed")
    assert ran.result("ADS-04")["outcome"] == "not-run"
    assert "came in 23.0.19, 23.10.19; 23.9.6 lacks it" in ran.result("ADS-04")["message"]


def test_mistake_in_the_markers_fixed_in_is_bad_input(tmp_path):
    ran = run_suite(tmp_path, NEEDS.format(id="ADS-03", name="it", fixed_in='"24.0.3"'), *ON_X86_64)

    assert ran.status == 2
    assert "applies: fixed_in: write a list" in ran.stdout + ran.stderr
