"""Containers keep pool time too."""

import pytest

from crosswind.model.results import load_run

from ..commands import command

pytestmark = pytest.mark.slow


def test_ad_expires_after_half_an_hour_of_pool_time_in_containers(machine, tmp_path):
    options = ("--runtime=container", "-k", "TIME-02", "--out=out")

    done = command(tmp_path, "crosswind", "run", *options)

    assert done.status == 0, done.stdout + done.stderr
    ran = [each for each in load_run(tmp_path / "out").results if each.outcome == "passed"]
    assert [each.runtime for each in ran] == ["container"] * 2
    assert all(each.seconds < each.measured["pool seconds"] / 4 for each in ran)
