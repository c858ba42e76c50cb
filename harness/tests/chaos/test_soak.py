"""The soak notices what grows."""

import runpy

import pytest

from crosswind.model import shipped

from ..commands import ON_X86_64, command

LEVELS = runpy.run_path(str(shipped.SUITES / "soak/levels.py"))
#: A plugin that cuts the week to four days of four hours.
SHORTENS = """
def pytest_collection_finish(session):
    vars(session.items[0].module).update(DAYS=4, SHIFT=3600)
"""
FOR_EVER = ("DURATION=10000000", "LEASE=0")


@pytest.mark.parametrize(("what", "slack"), LEVELS["SLACK"].items())
def test_level_may_rise_by_its_slack_or_in_a_burst_and_no_more(what, slack):
    def growth(*late):
        return LEVELS["growth"]([{(what, "it"): 50}], [{(what, "it"): each} for each in late])

    assert growth(50 + slack) == growth(9000, 50) == []
    assert growth(9000, 51 + slack) == [f"{what} of it: 50 -> {51 + slack}"]


@pytest.mark.slow
def test_sessions_that_never_expire_fail_the_soak(tmp_path):
    (tmp_path / "shortens.py").write_text(SHORTENS)
    leak = [f"--set={who}SEC_DEFAULT_SESSION_{each}" for who in ("", "TOOL.") for each in FOR_EVER]
    options = ("-m", "soak", *ON_X86_64, "-p", "shortens", *leak, "--out=out")

    done = command(tmp_path, "crosswind", "run", *options, PYTHONPATH=tmp_path)

    assert done.status == 1, done.stdout + done.stderr
    assert "sessions of Collector" in done.result("SOAK-01")["message"]
