"""From a user's own build to a verdict, by way of the command line."""

import pytest

from ..commands import crosswind, ran, record
from .making import (
    debians_package,
    pack_deb,
    tiny_files,
    tiny_tarball,
    unpack_deb,
    upstream_release_dir,
    upstream_tarball,
)

TWO_TESTS = ("-k", "test_slot_reports_the_platform or its_claim_request_is_reset")


@pytest.fixture(scope="module")
def debian():
    return debians_package()


@pytest.fixture
def run(debian, scratch_cache, tmp_path):
    def run(*arguments):
        options = ("-n", "3", "--out", "out", *arguments)
        return crosswind("run", *options, cwd=tmp_path, CROSSWIND_CACHE=scratch_cache.folder)

    return run


@pytest.fixture
def broken(debian, tmp_path):
    """A package whose startd crashes as it starts."""
    tree = unpack_deb(debian[1], tmp_path / "tree")
    (tree / "usr/sbin/condor_startd").write_text("#!/bin/sh\nkill -SEGV $$\n")
    return pack_deb(tree, tmp_path / "broken.deb")


@pytest.mark.parametrize("name", ["candidate", "previous"])
def test_damage_found_only_while_installing_is_still_bad_input(run, tmp_path, name):
    padding = {"condor-25.0.1/padding": bytes(1 << 20)}
    path = tiny_tarball(tmp_path / "c.tar", tiny_files() | padding, mode="w")
    path.write_bytes(path.read_bytes()[: 1 << 19])
    done = run("--build", f"{name}={path}")
    assert done.returncode == 2
    assert "c.tar: truncated" in done.stdout
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["package", "tarball", "release_dir"])
def test_x86_64_build_alone_passes_the_smoke_profile(debian, run, tmp_path, kind):
    build, source = debian
    if kind == "tarball":
        source = upstream_tarball(source, build.version, tmp_path)
    elif kind == "release_dir":
        source = upstream_release_dir(source, tmp_path)
    assert run("--build", source).returncode == 0
    (tested,) = record(tmp_path / "out")["builds"]
    assert (tested["source"], tested["version"]) == (str(source), build.version)
    assert {each["platform"] for each in ran(tmp_path / "out")} == {"linux-x86_64"}


@pytest.mark.slow
def test_broken_daemon_is_a_regression_that_is_named(run, broken, tmp_path):
    done = run("--build", broken, "--baseline", "debian:trixie", *TWO_TESTS)
    assert done.returncode == 1
    assert "Regressions (2)" in done.stdout
    assert "the startd did not start" in (tmp_path / "out/comparison.md").read_text()
    assert record(tmp_path / "out")["verdict"] == "fail"
    assert {each["platform"] for each in ran(tmp_path / "out/baseline")} == {"linux-x86_64"}


@pytest.mark.slow
def test_baseline_that_fails_everything_excuses_nothing(run, broken):
    done = run("--build", broken, "--baseline", broken, *TWO_TESTS)
    assert done.returncode == 3
    assert "Failing in both (2)" in done.stdout
    assert "no test passed in the old run" in done.stdout
