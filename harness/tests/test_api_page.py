"""docs/api.md says what the code does."""

import inspect
import re

import pytest

from crosswind import testing
from crosswind.model.shipped import CHECKOUT
from crosswind.plugin import fixtures, trial_fixtures
from crosswind.plugin.markers import MARKERS

from .released.surface import parameters

PAGE = (CHECKOUT / "docs/api.md").read_text()
CLASSES = {"lab": testing.Lab, "node": testing.Node, "job": testing.Job, "fault": testing.Fault}


def entries(section=None):
    """The code in the first cells of the tables."""
    text = PAGE.partition(f"## {section}\n")[2].partition("\n## ")[0] if section else PAGE
    cells = re.findall(r"(?m)^\| (`.*?) \|", text)
    return [code for cell in cells for code in re.findall("`(.*?)`", cell)]


def test_every_exported_name_is_described():
    assert set(testing.__all__) - set(re.findall(r"`(\w+)[`(]", PAGE)) == set()


def test_no_name_is_described_that_is_not_exported():
    sections = ("Waiting", "Matchers", "Other names")
    named = {code.partition("(")[0] for section in sections for code in entries(section)}
    assert named - set(testing.__all__) == set()


@pytest.mark.parametrize(
    "entry", [each for each in entries() if "(" in each and each not in entries("Markers")]
)
def test_signature_is_the_codes(entry):
    owner, name, written = re.fullmatch(r"(?:(\w+)\.)?(\w+)\((.*)\)", entry).groups()
    real = parameters(getattr(CLASSES[owner] if owner else testing, name))[bool(owner) :]
    shown = ", ".join(real).replace("=60.0", "=60").replace("=some", "=NOT_EMPTY")
    assert written == re.sub(r"(\*\w+), \*,", r"\1,", shown)


def test_every_method_of_a_job_is_described():
    methods = {name for name in vars(testing.Job) if not name.startswith("_")}
    assert {code.removeprefix("job.").partition("(")[0] for code in entries("Jobs")} == methods


def test_markers_are_those_declared():
    assert sorted(entries("Markers")) == sorted(line.partition(": ")[0] for line in MARKERS)


def test_fixtures_are_those_of_the_plugin():
    source = inspect.getsource(fixtures) + inspect.getsource(trial_fixtures)
    declared = set(re.findall(r"@pytest.fixture\ndef (?!crosswind_)(\w+)", source))
    assert set(entries("Fixtures")) == declared
