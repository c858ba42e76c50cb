"""What users stored with a release opens whole.

The records and histories in `data/a0803a3/stored/` are that release's own, from a run of three
tests under the topology, requirements and known issues beside them, whole and in two shards.
"""

import json
import shutil
import tomllib
from dataclasses import asdict
from pathlib import Path
from xml.etree import ElementTree

import pytest

from crosswind.model import files
from crosswind.model.failures import Failure
from crosswind.model.history import load_history
from crosswind.model.known_issues import explanation, load_known_issues
from crosswind.model.requirements import RequirementsFile, load_catalogue
from crosswind.model.results import load_run
from crosswind.model.site import load_site
from crosswind.model.topology import load_topology
from crosswind.run.shards import DurationsFile

from ..commands import ON_X86_64, command

RELEASE = Path(__file__).parent / "data" / "a0803a3"
STORED = RELEASE / "stored"
OUTCOMES = {"SITE-01": "passed", "SITE-02": "known", "SITE-03": "failed"}


def kept(stored, loaded):
    """What was loaded, without the fields that the stored file does not have."""
    if isinstance(stored, dict):
        return {key: kept(value, loaded[key]) for key, value in stored.items()}
    if isinstance(stored, list):
        return [kept(*pair) for pair in zip(stored, loaded, strict=True)]
    return loaded.name if isinstance(loaded, Path) else loaded


def known_issues(path):
    return load_known_issues(path, load_catalogue([STORED / "requirements.toml"]))


def record(folder):
    return json.loads((folder / "results.json").read_text())


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("pair.toml", load_topology),
        ("site.toml", load_site),
        ("requirements.toml", lambda path: files.load(path, RequirementsFile)),
        ("durations.toml", lambda path: files.load(path, DurationsFile)),
    ],
)
def test_loader_keeps_every_value(name, load):
    stored = tomllib.loads((STORED / name).read_text())
    assert kept(stored, load(STORED / name).model_dump(by_alias=True)) == stored


def test_known_issue_keeps_every_value_and_still_explains_its_failure():
    path = STORED / "known_issues.toml"
    stored, issues = tomllib.loads(path.read_text())["issues"], known_issues(path)
    assert kept(stored, [issue.model_dump() for issue in issues]) == stored

    _, known, failed = load_run(STORED / "run").results
    assert issues[0].covers(known)
    assert explanation([Failure("check", known.message)], issues) == "TICKET-7"
    assert explanation([Failure("check", failed.message)], issues) == ""


@pytest.mark.parametrize("name", ["run", "shard-1", "shard-2"])
def test_record_survives_being_read_and_saved(name, tmp_path):
    load_run(STORED / name).save(tmp_path)
    assert kept(record(STORED / name), record(tmp_path)) == record(STORED / name)


def test_history_keeps_every_event():
    (path,) = STORED.glob("run/evidence/job_runs_behind*/history.jsonl")
    _, *events = map(json.loads, path.read_text().splitlines())
    assert kept(events, [asdict(event) for event in load_history(path)]) == events


def test_report_writes_every_view_and_leaves_the_record(copy):
    done = command(copy, "crosswind", "report", "run")

    assert done.status == 0, done.stderr
    assert "\nFAIL " in done.stdout
    assert record(copy / "run") == record(STORED / "run")
    page = (copy / "run/report.html").read_text()
    for view in (done.stdout, page, (copy / "run/summary.md").read_text()):
        assert "wanted JobStatus=2 within 3 s" in view
        assert "connections from cm to port 9618 on worker" in view
        assert "TICKET-7" in view
    assert "block (refuse) of port 9618 cm -&gt; worker</text>" in page
    counts = ElementTree.parse(copy / "run/junit.xml").find("testsuite").attrib
    assert (counts["tests"], counts["failures"], counts["skipped"]) == ("3", "1", "1")
    allure = (
        json.loads(each.read_text()) for each in copy.glob("run/allure-results/*-result.json")
    )
    assert sorted(each["status"] for each in allure) == ["failed", "passed", "skipped"]


def test_shards_merge_into_a_run_that_compares_equal_to_the_whole(copy):
    merged = command(copy, "crosswind", "merge", "shard-1", "shard-2", "--out=out")

    assert merged.status == 1, merged.stderr
    stored = [*record(STORED / "shard-1")["results"], *record(STORED / "shard-2")["results"]]
    assert kept(stored, merged.record["results"]) == stored
    assert {each["requirement"]: each["outcome"] for each in stored} == OUTCOMES
    assert (merged.out / merged.result("SITE-03")["evidence"] / "history.jsonl").is_file()

    compared = command(copy, "crosswind", "compare", "run", "out")
    assert compared.status == 0, compared.stdout
    assert "Failing in both (2)" in compared.stdout
    assert "0 regressions, 0 fixes, 3 compared" in compared.stdout


def test_the_released_example_suite_passes_unchanged(tmp_path):
    for path in (RELEASE / "own-suite").iterdir():
        # Its tests are kept as text, so that pytest does not take them for the harness's.
        shutil.copy(path, tmp_path / path.name.removesuffix(".txt"))

    arguments = ("run", ".", "--requirements", "requirements.toml", "--out=out", *ON_X86_64)
    done = command(tmp_path, "crosswind", *arguments)

    assert done.status == 0, done.stdout
    assert [done.result(name)["outcome"] for name in ("SITE-01", "SITE-02")] == ["passed"] * 2
