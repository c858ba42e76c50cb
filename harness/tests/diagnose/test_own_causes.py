"""A site's own causes file."""

import re
from pathlib import Path

import pytest

from crosswind.cli.main import main

MANUAL = (Path(__file__).parents[3] / "docs/diagnose.md").read_text()
EXAMPLE = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
LOG = {"n4/StartLog": "03/17/26 12:00:00 healthcheck: mount /data failed: stale handle\n"}


@pytest.fixture
def causes(tmp_path_factory):
    def write(text):
        path = tmp_path_factory.mktemp("site") / "causes.toml"
        path.write_bytes(text.encode())
        return "--causes", str(path)

    return write


@pytest.mark.parametrize("text", [EXAMPLE, "\ufeff" + EXAMPLE.replace("\n", "\r\n")])
def test_the_manuals_example_names_its_cause(diagnosed, causes, text):
    (found,) = diagnosed(LOG, *causes(text))["findings"]

    assert (found["cause"], found["summary"]) == ("mount-lost", "n4 has lost /data: stale handle")


def test_cause_without_signs_turns_the_shipped_one_off(diagnosed, causes):
    log = {"Log": "03/17/26 12:00:00 write failed: No space left on device\n"}
    assert diagnosed(log)["findings"]

    off = causes('schema = 1\n[[cause]]\nname = "full-disk"\ncheck = "Nothing."\n')
    assert diagnosed(log, *off)["findings"] == []


def test_harmless_message_is_neither_a_finding_nor_an_error(diagnosed, causes):
    assert diagnosed(LOG)["errors"]
    assert diagnosed(LOG, *causes('schema = 1\nharmless = ["healthcheck:"]'))["errors"] == []


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("schema = 1", "", "put `schema = 1` on the first line"),
        ("schema = 1", "schema = 2", "reads schema 1, not 2"),
        ("patterns", "pattern", "did you mean 'patterns'?"),
        ('failed: {reason}"', 'failed: {reasn}"', "did you mean 'reason'?"),
        ("has lost {subject}", "has lost {subjet}", "summary: unknown field {subjet}"),
        ("healthcheck: mount", "healthcheck.*mount", "this is no regular expression"),
        ("healthcheck: mount {subject} failed", "a {subject} b", "needs 5 characters"),
        ("healthcheck: mount ", "", "has to begin with plain text"),
        ("failed:", "failed" + " a ... b" * 9, "8 fields and gaps"),
        ("failed:", "x" * 500, "at most 500 characters"),
        ("job-cannot-start", "job-cannot-strat", "did you mean 'job-cannot-start'?"),
        ("summary =", "# summary =", "add a [[cause.sign]] with a summary"),
        ("schema = 1", EXAMPLE, "defined twice"),
        ("schema = 1", "schema = 1" + "\n#" * 50_000, "past the limit of 100000"),
        ("[[cause]]", "[[cause]", "not valid TOML"),
    ],
    ids=lambda text: text[:20],
)
def test_mistake_is_refused_with_its_place_and_its_fix(
    written, causes, capsys, old, new, complaint
):
    option = causes(EXAMPLE.replace(old, new))

    assert main(["diagnose", str(written(LOG)), *option]) == 2
    said = capsys.readouterr().err
    assert option[1] in said
    assert complaint in said
