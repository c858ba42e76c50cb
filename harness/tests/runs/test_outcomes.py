"""Each outcome and exit status, from real pools."""

import json
from xml.etree import ElementTree

import pytest

from crosswind.model import shipped

from ..commands import ON_X86_64, command, run_suite

NO_FLOCKING = """
    @pytest.mark.requirement("FLOCK-01")
    @pytest.mark.topology("flocked")
    @pytest.mark.config("submit", FLOCK_TO="{flock_to}", MIN_FLOCK_LEVEL=1)
    def test_flocks(lab):
        lab.submit.start_job().finish(within={within})
"""
FAILS = """
    @pytest.mark.requirement("{id}")
    @pytest.mark.unstarted
    def test_fails(lab, execute):
        assert execute.daemons(), "no daemon runs"
"""
PASSES = """
    @pytest.mark.requirement("{id}")
    @pytest.mark.unstarted
    def test_passes(lab, execute):
        assert not execute.daemons()
"""
KNOWN = """
schema = 1
[[issues]]
requirement = "ADS-03"
versions = "{versions}"
signature = "{signature}"
reference = "TICKET-1"
"""


def with_known(folder, versions=">=23", signature="no daemon runs", more=""):
    (folder / "known.toml").write_text(KNOWN.format(versions=versions, signature=signature) + more)
    return ("--known-issues=known.toml", *ON_X86_64)


def test_pool_that_flocks_passes_and_keeps_no_evidence(tmp_path):
    ran = run_suite(
        tmp_path, NO_FLOCKING.format(flock_to="away-cm.lab.test", within=90), *ON_X86_64
    )

    assert (ran.status, ran.record["verdict"]) == (0, "pass"), ran.stdout
    assert ran.result("FLOCK-01")["outcome"] == "passed"
    assert len(ran.result("FLOCK-01")["builds"][0]["sha256"]) == 64
    assert "PASS for the selection" in ran.stdout
    assert not (ran.out / "evidence").exists()


def test_pool_with_flocking_switched_off_fails_and_keeps_evidence(tmp_path):
    ran = run_suite(tmp_path, NO_FLOCKING.format(flock_to="", within=8), *ON_X86_64)

    result = ran.result("FLOCK-01")
    assert (ran.status, ran.record["verdict"], result["outcome"]) == (1, "fail", "failed")
    assert "[Submitted]" in result["message"]
    evidence = ran.out / result["evidence"]
    assert "STARTING UP" in (evidence / "submit/SchedLog").read_text()
    assert "MIN_FLOCK_LEVEL = 1" in (evidence / "submit/config.txt").read_text()
    assert json.loads((evidence / "worker/ads.json").read_text())[0]["State"] == "Unclaimed"
    assert len(ElementTree.parse(ran.out / "junit.xml").findall(".//failure")) == 1
    (allure,) = (ran.out / "allure-results").glob("*-result.json")
    assert json.loads(allure.read_text())["status"] == "failed"


@pytest.mark.parametrize("claim", ["True", "False"])
def test_fault_that_never_hit_is_an_error_whatever_the_test_says(tmp_path, claim):
    body = f"""
        @pytest.mark.unstarted
        def test_idle(lab, faults, execute):
            faults.reset(lab.submit, execute, at="REQUEST_CLAIM")
            assert {claim}
    """
    ran = run_suite(tmp_path, body, *ON_X86_64)

    result = ran.result("test_idle")
    assert (ran.status, ran.record["verdict"], result["outcome"]) == (3, "incomplete", "error")
    assert "reset of REQUEST_CLAIM submit -> worker hit nothing" in result["message"]


def test_crash_and_failed_start_are_failures_and_outrank_errors(tmp_path):
    body = """
        def test_crash(lab, execute):
            execute.host.signal(execute.process("startd").pid, "SEGV")
            execute.wait_for_log("master", "restarting")

        @pytest.mark.config("execute", STARTD="/bin/false")
        def test_no_start(lab): ...

        @pytest.mark.unstarted
        def test_typo(lab):
            lab.no_such_thing
    """
    ran = run_suite(tmp_path, body, "-k", "linux-x86_64", "-n", "2")

    outcomes = [ran.result(f"test_{name}")["outcome"] for name in ("crash", "no_start", "typo")]
    assert (ran.status, outcomes) == (1, ["failed", "failed", "error"])
    assert "worker: the startd died" in ran.result("test_crash")["message"]
    assert (ran.out / ran.result("test_no_start")["evidence"] / "worker/MasterLog").exists()


def test_known_failure_is_listed_and_exits_0(tmp_path):
    ran = run_suite(tmp_path, FAILS.format(id="ADS-03"), *with_known(tmp_path))

    assert (ran.status, ran.result("ADS-03")["outcome"]) == (0, "known")
    assert "TICKET-1" in ran.stdout


@pytest.mark.parametrize("other", [{"versions": "<9"}, {"signature": "another symptom"}])
def test_failure_that_differs_from_the_known_one_fails(tmp_path, other):
    ran = run_suite(tmp_path, FAILS.format(id="ADS-03"), *with_known(tmp_path, **other))

    assert (ran.status, ran.result("ADS-03")["outcome"]) == (1, "failed")


def test_known_issue_that_passes_is_reported_and_fails_only_a_strict_run(tmp_path):
    lenient = run_suite(tmp_path, PASSES.format(id="ADS-03"), *with_known(tmp_path))
    assert (lenient.status, lenient.record["fixed"]) == (0, ["ADS-03 (TICKET-1)"])

    strict = run_suite(
        tmp_path, PASSES.format(id="ADS-03"), "--strict-known", *with_known(tmp_path)
    )
    assert strict.status == 1
    assert json.loads((strict.out / "earlier/1/results.json").read_text())["verdict"] == "pass"


def test_known_race_that_strikes_in_the_newer_run_is_no_regression(tmp_path):
    racy = """
        @pytest.mark.requirement("ADS-01", "ADS-03")
        @pytest.mark.unstarted
        def test_racy(lab):
            assert {}, "no daemon runs"
    """
    arguments = with_known(tmp_path, more="intermittent = true")
    run_suite(tmp_path, racy.format(True), *arguments).out.rename(tmp_path / "lucky")
    struck = run_suite(tmp_path, racy.format(False), *arguments)

    compared = command(tmp_path, "crosswind", "compare", "lucky", "out")

    assert (struck.result("ADS-01")["outcome"], compared.status) == ("known", 0), compared.stdout


def test_change_in_an_observed_row_fails_nothing(tmp_path):
    row = 'schema = 1\n[requirements.OWN-01]\ntext = "t"\nsource = "s"\nkind = "observed"\n'
    (tmp_path / "own.toml").write_text(row)

    ran = run_suite(tmp_path, FAILS.format(id="OWN-01"), "--requirements=own.toml", *ON_X86_64)

    assert ran.status == 0
    assert "The test of OWN-01 saw a change in merely observed behaviour" in ran.stdout


def test_windows_is_not_run_and_counts_only_when_required(tmp_path):
    arguments = (PASSES.format(id="ADS-03"), "-n", "0", "-k", "x86_64")
    ran = run_suite(tmp_path, *arguments)
    assert (ran.status, ran.result("ADS-03", "windows-x86_64")["outcome"]) == (0, "not-run")

    assert run_suite(tmp_path, *arguments, "--require-platform=windows-x86_64").status == 3


def test_skip_and_dead_worker_leave_the_run_incomplete(tmp_path):
    body = """
        import os

        @pytest.mark.skip
        def test_skipped(lab): ...

        @pytest.mark.unstarted
        def test_dies(lab):
            os._exit(1)
    """
    ran = run_suite(
        tmp_path, PASSES.format(id="ADS-03") + body.replace("\n    ", "\n"), *ON_X86_64, "-n1"
    )

    outcomes = [ran.result(name)["outcome"] for name in ("ADS-03", "test_skipped", "test_dies")]
    assert (ran.status, outcomes) == (3, ["passed", "not-run", "error"])


def test_deselecting_cannot_turn_a_profile_green(tmp_path):
    folders = [f"--ignore={each}" for each in shipped.SUITES.iterdir() if each.name != "claim"]

    ran = command(tmp_path, "crosswind", "run", "--out=out", "-n0", "--deselect=suites", *folders)

    assert ran.status == 3
    assert ran.result("ADS-03")["message"] == "no test for it was collected"
    assert {r["outcome"] for r in ran.record["results"]} == {"not-run"}


def test_plain_pytest_gives_the_same_status(tmp_path):
    (tmp_path / "test_own.py").write_text(
        "import pytest\n\n@pytest.mark.unstarted\ndef test_idle(lab, faults, execute):\n"
        "    faults.partition(execute)\n"
    )

    assert command(tmp_path, "pytest", "-k", "linux-x86_64").status == 3
    assert len(list(tmp_path.glob("reports/runs/*/results.json"))) == 1


def test_plugin_is_inert_in_an_unrelated_project(tmp_path):
    (tmp_path / "conftest.py").write_text(
        "def pytest_addoption(parser):\n    parser.addoption('--profile')\n"
    )
    (tmp_path / "test_theirs.py").write_text(
        "import sys\n\ndef test_theirs():\n    assert 'crosswind.lab' not in sys.modules\n"
    )

    assert command(tmp_path, "pytest", "--profile=theirs").status == 0
    assert not (tmp_path / "reports").exists()
