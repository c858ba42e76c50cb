"""What the reports say of a record, and what the commands do with one that is not fit to read."""

import json
import os
import re
from xml.etree import ElementTree

import pytest

from crosswind.cli.main import main
from crosswind.model.failures import Failure, tell_with_stacks
from crosswind.model.results import load_run
from crosswind.report.summary import summary
from crosswind.report.views import write_views

from ..gate.records import result, run

MARKUP = "<b>[red]x[/red]</b> | *y* \x1b[2J \x00 \udce9"


def late(requirement, seconds, **more):
    text = f"slots of worker: wanted Unclaimed within {seconds} s"
    failures = [Failure("deadline", text, wanted="Unclaimed")]
    test = f"test_{requirement}"
    return result("failed", requirement, test, message=text, failures=failures, **more)


def views(record, folder):
    assert write_views(record, folder) == []
    written = [(folder / name).read_text() for name in ("report.html", "summary.md")]
    return ["\n".join(summary(record)), *written]


def test_table_comes_first_and_then_like_failures_as_one(tmp_path):
    record = run(
        result("not-run", "NET-01", "test_n", message="no QEMU"),
        result("passed"),
        late("CLAIM-01", 30),
        late("CLAIM-02", 45, platform="linux-i686"),
        result("failed", "CLAIM-03", "test_c", message="something else"),
        profile="smoke",
    )
    terminal, page, markdown = views(record, tmp_path)

    assert re.search(r"claim +. 2 failed +. 1 failed +. not run", terminal)
    assert "| all suites | 2 failed, 1 not run, 1 passed | 1 failed | not run |" in markdown
    outcome = "3 tests failed, 1 did not run and 1 passed."
    assert terminal.endswith(f"\nFAIL for the smoke profile: after 1 s, {outcome}")
    assert f">FAIL: {outcome}</h1>" in page
    parts = [
        "all suites",
        "2 tests of CLAIM-01 and CLAIM-02 failed in the same way on linux-x86",
        "The test of CLAIM-03 failed",
        "The test of NET-01 did not run",
        "no QEMU",
    ]
    for view in (terminal, page, markdown):
        assert sorted(parts, key=view.index) == parts


def test_resemblance_and_failure_rate_are_in_every_view(tmp_path):
    alike = [{"reference": "TICKET-9", "summary": "The claim lingers."}]
    outcomes = {"a": ["failed", "passed", "error", "known"], "b": ["passed"] * 4}
    results = [
        result(outcome, test=f"{test}[{n}-4]", repeat_of=test, resembles=alike)
        for test, own in outcomes.items()
        for n, outcome in enumerate(own, 1)
    ]
    for view in views(run(*results), tmp_path):
        assert "This looks like the known defect TICKET-9. The claim lingers." in view
        assert "The test a failed in 2 of 3 repetitions." in view
        assert "The test b failed in 0 of 4 repetitions." in view


def test_crash_shows_its_stack_and_links_its_core(tmp_path):
    (tmp_path / "e/worker").mkdir(parents=True)
    (tmp_path / "e/worker/core").write_bytes(b"memory")
    crash = [Failure("crash", "it died", "worker", "startd", stack="#0 Claim::alive\n#1 main")]
    failed = result("failed", failures=crash, message=tell_with_stacks(crash), evidence="e")

    terminal, page, markdown = views(run(failed, slowdown=3), tmp_path)

    for view in (terminal, page, markdown.replace("\\", "")):
        assert "#0 Claim::alive" in view
        assert "Every deadline was 3 times as long as usual." in view
    assert 'href="./e/worker/core"' in page
    assert not list(tmp_path.glob("allure-results/*-attachment*"))


def test_site_settings_that_were_left_out_and_each_labs_timers_are_named(tmp_path):
    site = [
        {"knob": "CONDOR_HOST", "value": "<cm>", "fate": "left out", "reason": "the lab's own"},
        {"knob": "NUM_CPUS", "value": "2", "fate": "kept"},
    ]
    usual = [{"knob": "UPDATE_INTERVAL", "default": 300, "value": 2, "hosts": ["execute"]}]
    own = [{"knob": "ALIVE_INTERVAL", "default": None, "value": "2 * 3"}]
    results = [result("passed", name, name, timers=own) for name in ("ADS-01", "ADS-02")]

    terminal, page, markdown = views(run(*results, site_config=site, timers=usual), tmp_path)

    text = " ".join(re.sub("<[^>]+>", " ", page).split())
    for view in (terminal, text, markdown.replace("\\", "")):
        assert "the hosts did not get CONDOR_HOST." in view
    assert "1 left out CONDOR_HOST = &lt;cm&gt; every role the lab" in text
    assert "UPDATE_INTERVAL 300 2 execute" in text
    assert "The tests of ADS-01, ADS-02 set ALIVE_INTERVAL." in text
    assert text.count("ALIVE_INTERVAL 2 * 3 every host") == 1


def test_users_text_stays_text_wherever_it_stands(tmp_path):
    fields = dict.fromkeys(("message", "suite", "reference", "traceback", "evidence"), MARKUP)
    results = [result(each, MARKUP, f"{each}{MARKUP}", **fields) for each in ("failed", "known")]
    rows = {MARKUP: {"text": MARKUP, "source": f'"{MARKUP}', "kind": "contract"}}
    record = run(*results, selection=MARKUP, problems=[MARKUP], requirements=rows)

    terminal, page, markdown = views(record, tmp_path)

    assert "[red]x[/red]" in terminal.splitlines()[3]
    assert not re.search("[\x00\x1b]", terminal + page + markdown)
    assert "<b>[" not in page
    assert "<b>" not in re.sub(r"(?s)```.*?```", "", markdown)
    assert "<b>" in ElementTree.parse(tmp_path / "junit.xml").find(".//failure").get("message")


def test_view_that_cannot_be_written_costs_no_other(tmp_path, capsys):
    run(result("failed")).save(tmp_path)
    (tmp_path / "junit.xml").mkdir()

    assert main(["report", str(tmp_path)]) == 3

    assert "junit.xml: IsADirectoryError" in capsys.readouterr().err
    assert (tmp_path / "report.html").is_file()
    assert load_run(tmp_path).verdict == "fail"


@pytest.mark.parametrize(
    "history",
    [
        "[" * 100_000,
        '{"schema": 1}\n{"time": 1e300, "kind": "job", "host": "a", "text": "x"}',
        '{"schema": 1}\n{"time": 1, "kind": "connection", "host": "\\udce9", "text": "\\udce9"}',
        None,
    ],
    ids=["deep", "huge", "not-utf-8", "endless"],
)
def test_damaged_evidence_costs_no_view(tmp_path, history):
    (tmp_path / "e/host").mkdir(parents=True)
    (tmp_path / "e/host/Start\udce9Log").write_bytes(b"99/99/99 99:99:99 \xff\n")
    file = tmp_path / "e/history.jsonl"
    file.write_text(history) if history else os.mkfifo(file)
    assert write_views(run(result("failed", evidence="e")), tmp_path) == []


def spoilt(**fields):
    record = run(result("passed")).model_dump(by_alias=True) | fields
    return lambda file: file.write_text(json.dumps(record))


@pytest.mark.parametrize("words", ["report {0}", "compare {0} {0}", "merge {0} --out=out"])
@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a", lambda file: file.write_text("[" * 100_000), "nested past the limit"),
        ("a", lambda file: file.write_text("9" * 100_000), "past the limit of 64 bits"),
        ("a", spoilt(seconds=float("inf")), "not finite"),
        ("a", spoilt(started=1e15), "started: should be less than"),
        ("a", spoilt(shard={"index": 1, "count": 10**9, "plan": "p"}), "shard.count: should be"),
        ("a", lambda file: file.write_bytes(b'{"a": "\xe9"}'), "not UTF-8"),
        ("caf\udce9", spoilt(), "the name is not UTF-8"),
        ("a", lambda file: file.symlink_to("/dev/zero"), "not a regular file"),
        ("a", os.mkfifo, "not a regular file"),
    ],
)
def test_unfit_record_is_refused_in_one_line(
    tmp_path, monkeypatch, capsys, words, name, write, cause
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    write(tmp_path / name / "results.json")

    assert main(words.format(name).split()) == 2

    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert len(list(tmp_path.rglob("*"))) == 2
