"""Bad input gets exit 2 and one line, and a machine that cannot run a lab gets the remedy."""

import os
import re
import sys

import pytest

from crosswind.cli.main import main
from crosswind.model import shipped

from ..commands import BIN, command, run_suite

FLOCKED = (shipped.TOPOLOGIES / "flocked.toml").read_text()


def complaint(capsys, *arguments):
    assert main(list(arguments)) == 2
    (line,) = capsys.readouterr().err.splitlines()
    return line


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("flock_to", "flocks_to", "pools.home.flocks_to: unknown key; did you mean 'flock_to'?"),
        ('["execute"]', '["exec"]', "hosts.worker.roles[1]: unknown value 'exec'; did you mean"),
        ('"away", roles = ["exe', '"awy", roles = ["exe', "hosts.worker.pool: unknown pool 'awy'"),
        (
            '["submit"]',
            '["submit"], platform = "linux-386"',
            "hosts.submit.platform: unknown value",
        ),
        ('["submit"]', '["submit"], build = "next"', "hosts.submit.build: unknown value 'next'"),
        ('["submit"]', '["submit"], count = 99999', "hosts.submit.count: should be less than"),
        ('["submit"]', '["submit"], config = { ARCH = "X" }', "hosts.submit.config.ARCH: a host"),
        ('["away"]', '["nowhere"]', "pools.home.flock_to: no pool 'nowhere' to flock to"),
        (
            '"away", roles = ["manager"]',
            '"away", roles = ["submit"]',
            "pools.away: no manager; add",
        ),
        ("schema = 1", "schema = 2", "schema: this Crosswind reads schema 1, not 2"),
        ("[hosts]", "[hosts", "not valid TOML"),
    ],
)
def test_topology_mistake_is_named_with_its_file_and_key(tmp_path, capsys, old, new, said):
    path = tmp_path / "pool.toml"
    path.write_text(FLOCKED.replace(old, new))

    assert complaint(capsys, "up", str(path)).startswith(f"crosswind: {path}: {said}")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("run --profile relase", "did you mean 'release'?"),
        ("run --build debian:trixy", "debian:trixie"),
        ("run --build latest=debian:forky", "unknown build name 'latest'"),
        ("run --runtime chroot", "--runtime: unknown value 'chroot'"),
        ("run --require-platform windows", "windows-x86_64"),
        ("run --known-issues nowhere.toml", "nowhere.toml: No such file"),
        ("up flockd --check", "did you mean 'flocked'?"),
        ("shell nobody-has-this-host", "no host 'nobody-has-this-host' is up"),
        ("clean --everything", "unrecognized arguments"),
    ],
)
def test_option_mistake_is_one_line(capsys, arguments, said):
    assert said in complaint(capsys, *arguments.split())


@pytest.mark.parametrize("name", sorted(p.stem for p in shipped.TOPOLOGIES.glob("*.toml")))
def test_shipped_topology_is_valid(capsys, name):
    assert main(["up", name, "--check"]) == 0
    assert "manager" in capsys.readouterr().out


def test_mistake_in_a_tests_markers_stops_the_run_before_any_lab(tmp_path):
    body = """
        def test_fine(lab): ...

        @pytest.mark.config("exec", START=False)
        def test_typo(lab): ...
    """
    ran = run_suite(tmp_path, body, "-n", "1")

    assert ran.status == 2
    assert "test_own.py::test_typo: config: no host or role 'exec'; did you mean" in ran.stdout
    assert not (ran.out / "results.json").exists()


@pytest.mark.parametrize("arguments", [["-m", "no_such_suite"], ["--no-such-option"]])
def test_selection_of_nothing_is_bad_usage(tmp_path, arguments):
    assert command(tmp_path, "crosswind", "run", "-n0", *arguments).status == 2


def test_user_who_cannot_make_namespaces_gets_the_remedy(capsys, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 2**30)

    assert main(["up", "single", "--runtime", "namespace"]) == 3
    assert re.search("apt-get install uidmap|have root make one", capsys.readouterr().err)


def test_missing_program_leaves_a_run_incomplete_with_the_remedy(tmp_path):
    hide_nft = (
        "import shutil, sys; from crosswind.cli.main import main; which = shutil.which; "
        "shutil.which = lambda name, **how: None if name == 'nft' else which(name, **how); "
        "sys.exit(main())"
    )
    python = os.path.relpath(sys.executable, BIN)
    for arguments in (["doctor"], ["run", "-n0", "-m", "flocking"]):
        ran = command(tmp_path, python, "-c", hide_nft, *arguments, "--runtime", "namespace")

        assert ran.status == 3
        assert "apt-get install nftables" in ran.stdout + ran.stderr
        assert "Traceback" not in ran.stdout + ran.stderr
