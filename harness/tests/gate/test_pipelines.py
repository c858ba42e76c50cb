"""The example pipelines, and their page, install all that the release profile runs."""

import re
import shutil
from pathlib import Path

import pytest

from crosswind.cli.main import main

TOP = Path(__file__).parents[3]
#: Every Debian and Ubuntu system has these.
ESSENTIAL = {"util-linux", "coreutils", "dpkg", "tar", "apt"}
NEEDED = re.compile(r"(?m)^\w+ +(?:namespace runtime|Debian builds|i686 VM)\b.*")


def packages_installed_by(file):
    text = (TOP / file).read_text().replace("\\\n", " ")
    return {word for line in re.findall(r"apt-get install (.*)", text) for word in line.split()}


@pytest.mark.parametrize(
    "file",
    [*sorted(f"examples/{each.name}" for each in TOP.glob("examples/*.yml")), "docs/pipelines.md"],
)
def test_doctor_misses_nothing_on_a_machine_with_only_those_packages(file, monkeypatch, capsys):
    packages, programs, which = ESSENTIAL | packages_installed_by(file), set(), shutil.which

    def which_of_those(name, **options):
        return (which(name, **options) or f"/usr/bin/{name}") if name in programs else None

    monkeypatch.setattr(shutil, "which", which_of_those)
    # The machine starts bare, and gains each program that doctor asks for if a package has it.
    while True:
        main(["doctor", "--runtime=namespace"])
        findings = NEEDED.findall(capsys.readouterr().out)
        asked = re.findall(r"(\S+) is not installed.*?apt-get install ([^`]+)", "\n".join(findings))
        if not asked:
            break
        assert [package for _, package in asked if package not in packages] == []
        programs.update(program for program, _ in asked)
    assert [finding.split()[0] for finding in findings] == ["ok"] * 3, findings
    assert "debian-archive-keyring" in packages
