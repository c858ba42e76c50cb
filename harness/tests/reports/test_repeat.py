"""The command that a report prints selects the test that it is printed for."""

import html
import re
import shlex

import pytest

from crosswind.model import shipped
from crosswind.model.results import load_run
from crosswind.report.repeat import repeat_command

from ..commands import HEADER, command
from ..gate.records import result, run
from ..released.test_stored import RELEASE

ONE_HOST = 'schema = 1\n[pools.p]\n[hosts]\ncm = { pool = "p", roles = ["manager"] }\n'
#: Tests that fail without starting a daemon.
FAILING = f"""{HEADER}
pytestmark = [pytest.mark.topology("one.toml"), pytest.mark.unstarted]

@pytest.mark.applies(platforms=["linux-x86_64"])
def test_fails(lab):
    assert False, "nothing works"
"""
AWKWARD = ["a b", "it's", "x=*", "a::b", "[1]", "$(id)", "-k", "caf\xe9", "a\nb", "a and not b", ""]
CASES = f"""{HEADER}
class TestGroup:
    @pytest.mark.parametrize("word", {AWKWARD!r})
    def test_word(self, lab, word):
        pass
"""


def collected(folder, *arguments):
    done = command(folder, "crosswind", "run", *arguments, "--collect-only")
    assert done.status == 0, done.stdout + done.stderr
    return [line for line in done.stdout.splitlines() if "::" in line]


def arguments_for(test):
    return shlex.split(repeat_command(run(), result("failed", test=test)))[2:]


def printed(folder):
    page = (folder / "report.html").read_text()
    return shlex.split(html.unescape(re.search(r"crosswind run ([^<\n]*)", page)[1]))


def test_every_shipped_test_is_selected_by_its_present_and_its_released_id(tmp_path):
    present = collected(tmp_path, "--profile=nightly")
    released = (RELEASE / "test-ids.txt").read_text().splitlines()
    words = dict.fromkeys(word for test in (*present, *released) for word in arguments_for(test))
    (tmp_path / "words").write_text("\n".join(words))

    assert len(present) > 1000
    assert sorted(collected(tmp_path, "@words")) == sorted(words)
    assert words.keys() >= set(present)


def test_awkward_ids_of_a_users_own_tests(tmp_path):
    files = ["test_plain.py", "-dash/test_a.py", "@at/test_b.py", "my tests/test_caf\xe9.py"]
    for file in files:
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(CASES)
    # Nothing applies to a platform without a build, so this records every id and starts no lab.
    command(tmp_path, "crosswind", "run", ".", "-k", "windows", "-n0", "--out=out")
    tests = [each.test for each in load_run(tmp_path / "out").results]

    assert len(tests) == len(files) * len(AWKWARD)
    words = [word for test in tests for word in arguments_for(test)]
    command(tmp_path, "crosswind", "run", *words, "-n0", "--out=again")
    assert [each.test for each in load_run(tmp_path / "again").results] == tests


def test_test_in_a_folder_with_a_bracket_and_one_in_crosswinds_own_tree(tmp_path):
    (tmp_path / "a[1]").mkdir()
    (tmp_path / "a[1]/test_x.py").write_text(f"{HEADER}def test_x(lab): pass")
    (bracketed,) = collected(tmp_path, *arguments_for("a[1]/test_x.py::test_x[linux-i686]"))
    assert bracketed.endswith("test_x[linux-i686]")

    example = shipped.ROOT / "examples/own-suite"
    first, *_ = collected(example, ".")
    assert collected(example, *arguments_for(first)) == [first]


@pytest.mark.slow
def test_command_keeps_the_options_and_the_build_that_shaped_each_run(tmp_path):
    (tmp_path / "one.toml").write_text(ONE_HOST)
    (tmp_path / "test_own.py").write_text(FAILING)
    (tmp_path / "my site.conf").write_text("NUM_CPUS = 2\n")
    options = ["--config", "my site.conf", "--known-issues=none", "--count=2", "-n0"]
    builds = ["--build=debian:forky", "--baseline=debian:trixie"]

    done = command(tmp_path, "crosswind", "run", "test_own.py", *options, *builds, "--out=out")

    assert done.status == 3, done.stdout
    assert "no test passed in the old run on linux-x86_64" in done.stdout
    for folder in (done.out, done.out / "baseline"):
        assert command(tmp_path, "crosswind", "run", *printed(folder), "--out=again").status == 1
        first, again = load_run(folder), load_run(tmp_path / "again")
        (repeated,) = again.results
        assert repeated.test == "test_own.py::test_fails[linux-x86_64-1-2]"
        assert repeated.builds == next(each.builds for each in first.results if each.builds)
        for field in ("config_sha256", "known_issues_sha256"):
            assert getattr(again, field) == getattr(first, field)
