"""Crosswind as pip installs it, used away from the checkout."""

import shutil
import sys

import pytest

from crosswind.model.shipped import CHECKOUT

from ..commands import ran, record, start

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """The `bin` folder of a fresh environment. The git install has only what is committed."""
    home = tmp_path_factory.mktemp(request.param)
    assert start(sys.executable, "-m", "venv", "venv", cwd=home).returncode == 0
    pip = home / "venv/bin/pip"
    source = f"git+{CHECKOUT.as_uri()}"
    if request.param == "wheel":
        assert start(pip, "wheel", "--no-deps", CHECKOUT, cwd=home).returncode == 0
        (source,) = home.glob("crosswind-*.whl")
    assert start(pip, "install", "--no-compile", source, cwd=home).returncode == 0
    return home / "venv/bin"


def test_smoke_profile(installed, tmp_path):
    done = start(installed / "crosswind", "run", "-n", "3", "--out", "out", cwd=tmp_path)
    assert done.returncode == 0
    run = record(tmp_path / "out")
    assert (run["verdict"], run["profile"], run["selection"]) == ("pass", "smoke", "")
    # Named as in a checkout, so that runs of the two can be compared.
    assert all((CHECKOUT / r["test"].partition("::")[0]).is_file() for r in ran(tmp_path / "out"))


@pytest.mark.parametrize("command", ["pytest", "crosswind run ."])
def test_users_own_suite(installed, tmp_path, command):
    shutil.copytree(CHECKOUT / "examples/own-suite", tmp_path, dirs_exist_ok=True)
    program, *arguments = command.split()
    arguments += ["--requirements", "requirements.toml", "-n", "2", "--out", "out"]
    assert start(installed / program, *arguments, cwd=tmp_path).returncode == 0
    outcomes = [(each["requirement"], each["outcome"]) for each in ran(tmp_path / "out")]
    assert sorted(outcomes) == [("SITE-01", "passed")] * 2 + [("SITE-02", "passed")] * 2
