"""allure-pytest works in a user's tests."""

import json

import pytest

from ..commands import ON_X86_64, command, write_suite

SUITE = """
    import allure

    @allure.feature("racks")
    @pytest.mark.unstarted
    def test_own(lab):
        with allure.step("count the hosts"):
            allure.attach(str(len(lab.nodes)), "hosts")
"""


@pytest.mark.parametrize(
    ("program", "folder"),
    [
        (["pytest"], "mine"),
        (["crosswind", "run"], "out/allure-results"),
        pytest.param(["crosswind", "run", "-n1"], "mine", marks=pytest.mark.slow),
    ],
)
def test_steps_and_attachments_reach_alluredir(tmp_path, program, folder):
    write_suite(tmp_path, SUITE)
    name, *more = program
    options = [*more[:1], "test_own.py", *ON_X86_64, *more[1:], "--out=out", "--alluredir", folder]

    done = command(tmp_path, name, *options)

    assert done.status == 0, done.stdout
    (found,) = (tmp_path / folder).glob("*-result.json")
    (step,) = json.loads(found.read_text())["steps"]
    assert (step["name"], step["status"]) == ("count the hosts", "passed")
    assert (tmp_path / folder / step["attachments"][0]["source"]).read_text() == "3"
    assert len(list(done.out.glob("allure-results/*-result.json"))) == 1
