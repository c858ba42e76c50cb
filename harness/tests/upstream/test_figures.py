"""The README and the pages give the figures that `tox -e defects` and `tox -e mutants` check."""

import re
import subprocess
from pathlib import Path

import pytest

from crosswind.model import shipped

from ..mutants.catalogue import MUTANTS
from .figures import AFTER, BEFORE, FIXED, ISSUES

FINDINGS = shipped.ROOT / "reports/findings"
PAGES = {path.name: path.read_text() for path in FINDINGS.glob("*.md") if path.stem != "README"}
CLASSES = {name: re.search(r"\| Class \| (.*) \|", text)[1] for name, text in PAGES.items()}
SERIOUS = sorted(name for name, kind in CLASSES.items() if kind.startswith("Serious"))
MINOR = [name for name, kind in CLASSES.items() if kind == "Minor"]
SETTINGS = sum(each.is_a_setting for each in MUTANTS)


def prose(name):
    """Without its line breaks, and with each link as its text."""
    text = " ".join((shipped.ROOT / name).read_text().split())
    return re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", text)


def rows(name, first):
    lines = (shipped.ROOT / name).read_text().splitlines()
    return [line[2:-2].split(" | ") for line in lines if line.startswith(f"| {first}")]


@pytest.mark.parametrize("page", ["README.md", "docs/defects.md"])
def test_count_of_fixed_defects(page):
    said = f"catch {len(FIXED)} defects that upstream fixed between {BEFORE} and {AFTER}"

    assert said in prose(page)


def test_table_of_fixed_defects_has_the_known_issues_releases():
    table = {row[0]: row[2:] for row in rows("docs/defects.md", "HTCONDOR-") if len(row) == 5}

    assert table == {
        ticket: [
            issues[0].versions.removeprefix(">=") or "23.0.0",
            ", ".join(issues[0].fixed_in),
            ", ".join(dict.fromkeys(each.requirement for each in issues)),
        ]
        for ticket, issues in FIXED.items()
    }


def test_count_of_mutants():
    every, programs = len(MUTANTS), len(MUTANTS) - SETTINGS

    said = f"all {every} mutants, of which {programs} break a program and {SETTINGS} only change"
    assert said in prose("README.md")
    said = f"All {every} are caught. {programs} change a program's behaviour. The other {SETTINGS} "
    assert said in prose("docs/mutants.md")


def test_table_of_mutants_is_the_catalogue():
    table = [(row[0], *row[2:]) for row in rows("docs/mutants.md", "`") if len(row) == 4]

    assert table == [
        (f"`{each}`", "setting" if each.is_a_setting else "behaviour", each.requirement)
        for each in MUTANTS
    ]


@pytest.mark.parametrize("page", ["README.md", "reports/findings/README.md"])
def test_count_of_findings(page):
    said = (
        rf"{len(SERIOUS) + len(MINOR)} (more )?defects.* {len(SERIOUS)} serious and {len(MINOR)} "
    )

    assert re.search(said, prose(page))


def test_index_lists_each_page_under_its_class():
    listed = {}
    for section in (FINDINGS / "README.md").read_text().split("\n## ")[1:]:
        heading, _, body = section.partition("\n")
        listed |= dict.fromkeys(re.findall(r"\]\(([\w-]+\.md)\)", body), heading)

    assert listed.keys() == PAGES.keys()
    assert [name for name in PAGES if not CLASSES[name].startswith(listed[name])] == []


def test_pages_are_those_that_the_known_issues_cite():
    cited = {Path(each.reference).name for each in ISSUES if each.reference.endswith(".md")}

    assert cited == PAGES.keys()


@pytest.mark.parametrize("page", SERIOUS)
def test_serious_page_has_one_reproduction_that_bash_can_read(page):
    (steps,) = re.findall(r"^```sh\n(.*?)^```$", PAGES[page], re.MULTILINE | re.DOTALL)

    read = subprocess.run(["bash", "-n"], input=steps, text=True, capture_output=True, check=False)

    assert (read.returncode, read.stderr) == (0, "")
    assert f"./reproduce {page}" in PAGES[page]
