"""Ways in which a run could be green that did not earn it, or red that is not HTCondor's."""

import pytest

from crosswind.model import shipped

from ..commands import ON_X86_64, command, run_suite
from .small import write_files


def run(folder, *arguments, **env):
    return command(folder, "crosswind", "run", "--out=out", *arguments, **env)


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_tests_of_one_name_in_two_files_are_both_recorded(tmp_path, workers):
    body = '@pytest.mark.requirement("{}")\ndef test_pool(lab): assert {}'
    write_files(tmp_path, test_east=body.format("E-1", False), test_west=body.format("W-1", True))

    ran = run(tmp_path, "test_east.py", "test_west.py", workers)

    outcomes = [ran.result(each)["outcome"] for each in ("E-1", "W-1")]
    assert (ran.status, outcomes) == (1, ["failed", "passed"])


def test_failed_subtest_and_soft_assertion_fail_their_tests(tmp_path):
    body = """
        def test_sub(lab, subtests):
            for n in (1, 2):
                with subtests.test(n=n):
                    assert n == 2, "wrong here"

        def test_soft(lab): ...
    """
    write_files(tmp_path, test_own=body)
    (tmp_path / "conftest.py").write_text(
        "import pytest\n@pytest.hookimpl(wrapper=True, trylast=True)\n"
        "def pytest_runtest_makereport(item, call):\n    report = yield\n"
        "    if call.when == 'call' and item.name == 'test_soft[linux-x86_64]':\n"
        "        report.outcome, report.longrepr = 'failed', 'check 1 == 2'\n    return report\n"
    )

    ran = run(tmp_path, "test_own.py", "-n1")

    assert ran.status == 1
    assert "wrong here" in ran.result("test_sub")["message"]
    assert ran.result("test_soft")["message"] == "check 1 == 2"


@pytest.mark.parametrize(
    "hook",
    [
        "def pytest_runtest_logreport(report):\n    if report.passed: report.outcome = 'failed'",
        "def pytest_runtest_logstart():\n    SESSION[0].testsfailed += 1",
    ],
)
def test_failure_that_only_pytest_counted_keeps_the_run_from_passing(tmp_path, hook):
    write_files(tmp_path, test_own="def test_fine(lab): ...")
    (tmp_path / "conftest.py").write_text(
        f"SESSION = []\ndef pytest_sessionstart(session): SESSION.append(session)\n{hook}"
    )

    assert run(tmp_path, "test_own.py", "-n0").status == 3


def test_skipped_file_leaves_its_requirement_not_run(tmp_path):
    body = '@pytest.mark.requirement("{}")\ndef test_it(lab): ...'
    skipped = f'pytest.importorskip("not_installed")\n{body.format("B-1")}'
    write_files(tmp_path, test_a=body.format("A-1"), test_b=skipped)
    rows = (f'[requirements.{each}]\ntext = "t"\nsource = "s"\n' for each in ("A-1", "B-1"))
    (tmp_path / "own.toml").write_text(f"schema = 1\n{''.join(rows)}")

    ran = run(tmp_path, ".", "--profile=release", "--requirements=own.toml", "-n1")

    assert (ran.status, ran.result("B-1")["outcome"]) == (3, "not-run")
    assert "test_b.py did not run" in ran.record["problems"][0]


@pytest.mark.parametrize(
    "added", ["--collect-only", "-k CLAIM-07", "-m claim", "--setup-plan", "-o python_files=x.py"]
)
def test_environment_cannot_narrow_a_run_unseen(tmp_path, added):
    ran = run(tmp_path, "--profile=release", PYTEST_ADDOPTS=added)

    assert ran.status == 2
    assert "PYTEST_ADDOPTS has" in ran.stdout + ran.stderr


def test_run_needs_no_xdist(tmp_path):
    write_files(tmp_path, test_own="def test_fine(lab): ...")

    assert run(tmp_path, "test_own.py", "-p", "no:xdist").status == 0


def test_known_crash_excuses_neither_another_daemons_nor_a_symptom_beside_it(tmp_path):
    body = """
        def crash(node, daemon):
            node.host.signal(node.process(daemon).pid, "SEGV")
            node.wait_for_log("master", "died due to signal 11")

        @pytest.mark.requirement("ADS-01")
        def test_named(lab):
            crash(lab.submit, "schedd")

        @pytest.mark.requirement("ADS-02")
        def test_both(lab, execute):
            crash(lab.submit, "schedd")
            crash(execute, "startd")

        @pytest.mark.requirement("ADS-03")
        def test_symptom(lab, execute):
            crash(execute, "startd")
            assert False, "the schedd died"
    """
    entry = '[[issues]]\nrequirement = "ADS-0{}"\nversions = ""\nreference = "T-1"\n'
    entries = (f'{entry.format(n)}signature = "the schedd died"\n' for n in (1, 2, 3))
    (tmp_path / "known.toml").write_text(f"schema = 1\n{''.join(entries)}")

    ran = run_suite(tmp_path, body, "--known-issues=known.toml", *ON_X86_64)

    outcomes = [ran.result(f"ADS-0{n}")["outcome"] for n in (1, 2, 3)]
    assert (ran.status, outcomes) == (1, ["known", "failed", "failed"])


def test_load_excuses_a_missed_deadline_and_nothing_else(tmp_path):
    body = """
        from crosswind.lab import load

        @pytest.fixture
        def swamped(lab, monkeypatch):
            monkeypatch.setattr(load, "_tasks_per_core", lambda: (0, 1000))

        @pytest.mark.unstarted
        def test_late(swamped):
            eventually(list, within=0.1)

        @pytest.mark.unstarted
        def test_wrong(swamped):
            assert 1 == 2

        def test_crash(swamped, execute):
            execute.host.signal(execute.process("startd").pid, "SEGV")
            execute.wait_for_log("master", "died due to signal 11")
            eventually(list, within=0.1)
    """
    ran = run_suite(tmp_path, body, *ON_X86_64)

    outcomes = [ran.result(f"test_{name}")["outcome"] for name in ("late", "wrong", "crash")]
    assert outcomes == ["error", "failed", "failed"]


def test_name_that_is_not_utf8_in_a_message_costs_no_result(tmp_path):
    write_files(tmp_path, test_own='def test_it(lab): assert False, "caf\\udce9.conf is wrong"')

    ran = run(tmp_path, "test_own.py", "-n1")

    assert ran.status == 1
    assert ".conf is wrong" in ran.result("test_it")["message"]
    assert ".conf is wrong" in (ran.out / "report.html").read_text()


def test_project_keeps_its_own_fixtures_and_options(tmp_path):
    (tmp_path / "conftest.py").write_text(
        "import pytest\ndef pytest_addoption(parser): parser.addoption('--config')\n"
        "@pytest.fixture\ndef lab(): return 1\n@pytest.fixture\ndef execute(): return 2\n"
    )
    (tmp_path / "test_theirs.py").write_text(
        "import sys\ndef test_it(lab, execute):\n"
        "    assert (lab, execute, 'crosswind.lab' in sys.modules) == (1, 2, False)\n"
    )

    assert command(tmp_path, "pytest", "--config=theirs").status == 0
    assert not (tmp_path / "reports").exists()


def test_own_test_that_meets_a_known_defect_is_told_so_and_still_fails(tmp_path):
    body = """
        def test_survives_a_reset(lab, faults, execute):
            job = lab.submit.start_job()
            job.wait_until_running()
            faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")
            eventually(lambda: Reconnected in job.events())
            assert job.finish().starts == 1

        @pytest.mark.unstarted
        def test_other(lab):
            assert False
    """
    ran = run_suite(tmp_path, body, *ON_X86_64)

    (hint,) = ran.result("test_survives_a_reset")["resembles"]
    assert (ran.status, (shipped.ROOT / hint["reference"]).name) == (1, "D1.md")
    assert hint["reference"] in ran.stdout
    assert ran.result("test_other")["resembles"] == []
