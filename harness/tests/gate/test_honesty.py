"""Ways in which a run could be green, blame HTCondor or lose a file, and must not."""

import pytest

from crosswind.lab.moving import take_over
from crosswind.model import shipped
from crosswind.model.errors import HarnessError, Violation
from crosswind.plugin.exceptions import translated
from crosswind.run.folder import claim_folder
from crosswind.system.cache import Cache

from ..commands import ON_X86_64, command, run_suite


def test_assert_in_the_harness_is_an_error_and_one_in_a_test_is_a_failure():
    with pytest.raises(AssertionError) as ours:
        take_over(None, None, None)
    with pytest.raises(AssertionError) as theirs:
        assert [] == [1]

    assert type(translated(ours.value)) is HarnessError
    assert type(translated(theirs.value)) is Violation


def test_crash_outranks_the_fault_that_it_made_miss(tmp_path):
    body = """
        @pytest.mark.unstarted("submit")
        def test_crash(lab, faults, execute):
            execute.host.signal(execute.process("startd").pid, "SEGV")
            execute.wait_for_log("master", "restarting")
            faults.block(lab.submit, execute).wait_for_hits(within=0)
    """
    ran = run_suite(tmp_path, body, *ON_X86_64)

    assert "worker: the startd died" in ran.result("test_crash")["message"]


def test_files_of_another_tool_in_the_out_folder_are_set_aside(tmp_path):
    (tmp_path / "allure-results").mkdir()
    (tmp_path / "baseline").mkdir()
    (tmp_path / "allure-results/theirs.json").write_text("theirs")

    claim_folder(tmp_path).release()

    assert (tmp_path / "earlier/1/allure-results/theirs.json").read_text() == "theirs"
    assert (tmp_path / "baseline").is_dir()


def test_earlier_run_survives_the_removal_of_an_older_one(tmp_path):
    (tmp_path / "earlier/2").mkdir(parents=True)
    (tmp_path / "earlier/2/results.json").write_text("second")
    (tmp_path / "results.json").write_text("third")

    claim_folder(tmp_path).release()

    kept = sorted(tmp_path.glob("earlier/*/results.json"))
    assert [each.read_text() for each in kept] == ["second", "third"]


def test_clean_spares_a_staging_folder_of_the_users_own(tmp_path):
    (tmp_path / "staging/theirs/data").mkdir(parents=True)
    (tmp_path / "staging/ours/entry").mkdir(parents=True)

    assert Cache(tmp_path).remove_abandoned() == [tmp_path / "staging/ours"]
    assert (tmp_path / "staging/theirs/data").is_dir()


def test_ignoring_a_file_leaves_a_profile_incomplete(tmp_path):
    ignoring = (f"--ignore={shipped.SUITES / 'scale'}", f"--ignore-glob={shipped.SUITES}/[d-r]*")

    ran = command(tmp_path, "crosswind", "run", "--out=out", "-n0", "--deselect=suites", *ignoring)

    files = len([*shipped.SUITES.glob("scale/test_*.py"), *shipped.SUITES.glob("[d-r]*/test_*.py")])
    assert ran.status == 3
    assert f"incomplete: {files} test file(s) were ignored" in ran.stdout
