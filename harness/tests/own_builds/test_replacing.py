"""`--replace`: one rebuilt file over the candidate's."""

import os

import pytest

from crosswind.builds.replacements import MAX_GIB, read_replacements
from crosswind.builds.sources.parsing import parse_builds
from crosswind.builds.supply import Supply
from crosswind.lab.runtimes import Runtimes
from crosswind.lab.settings import Settings
from crosswind.model.errors import UsageError
from crosswind.model.platforms import LINUX, LINUX_I686, LINUX_X86_64
from crosswind.system.cache import Cache, file_digest

from ..commands import ON_X86_64, command, run_suite
from .making import AARCH64, I686, debians_package, elf

SCHEDD = "usr/sbin/condor_schedd"


@pytest.fixture(scope="module")
def root():
    return debians_package()[0].root


def rebuilt(original, folder, old=b"", new=b"", name=None):
    """A copy with one string changed. Bytes after an ELF file's end do it no harm."""
    content = original.read_bytes()
    assert old in content
    path = folder / (name or original.name)
    path.write_bytes((content.replace(old, new) if old else content) + b"rebuilt")
    return path


def settings_with(*files, builds=(), runtime="namespace"):
    replacements = read_replacements(list(map(str, files)), LINUX)
    supply = Supply(parse_builds(builds), Cache(), print, replacements)
    return Settings(supply, Runtimes(runtime, Cache(), print))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a Linux program or library"),
        (b"#!/bin/sh\n", "not a Linux program or library"),
        (elf(AARCH64), "built for aarch64"),
        (elf(I686), "built for linux-i686, but the candidate is for linux-x86_64"),
    ],
    ids=["empty", "script", "aarch64", "i686"],
)
def test_file_for_no_host_of_the_candidate_is_refused(tmp_path, content, cause):
    (tmp_path / "condor_schedd").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        read_replacements([str(tmp_path / "condor_schedd")], [LINUX_X86_64])


def test_what_is_no_ordinary_file_is_refused_unread(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "huge").open("wb") as sparse:
        sparse.truncate((MAX_GIB << 30) + 1)
    causes = {"pipe": "a pipe", ".": "a folder", "absent": "No such file", "huge": "limit of 1 GiB"}
    for name, cause in (causes | {"caf\udce9": r"caf\\xe9 is not UTF-8"}).items():
        with pytest.raises(UsageError, match=cause):
            read_replacements([str(tmp_path / name)], LINUX)


def test_one_name_is_replaced_once_on_each_platform(tmp_path):
    files = {"a": elf(), "b": elf(I686), "c": elf(stamp="other")}
    for folder, content in files.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "condor_q").write_bytes(content)
    a, b, c = (str(tmp_path / folder / "condor_q") for folder in files)
    assert [each.platform for each in read_replacements([a, b, a], LINUX)] == list(LINUX)
    with pytest.raises(UsageError, match="are condor_q for linux-x86_64; give one"):
        read_replacements([a, c], LINUX)


def test_only_the_candidate_for_that_platform_gets_a_new_identity(root, tmp_path):
    def identities(*files):
        supply = settings_with(*files, builds=["debian:trixie", "previous=debian:trixie"]).supply
        keys = [("candidate", LINUX_X86_64), ("candidate", LINUX_I686), ("previous", LINUX_X86_64)]
        return [supply.get(name, platform).record(name).sha256 for name, platform in keys]

    plain = identities()
    once = identities(rebuilt(root / SCHEDD, tmp_path))
    twice = identities(rebuilt(tmp_path / "condor_schedd", tmp_path))
    assert len({plain[0], once[0], twice[0]}) == 3
    assert plain[1:] == once[1:]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"libclassad.so", b"libclassXX.so", r"libclassXX\.so\S* => not found"),
        (b"\0strcmp\0", b"\0strcXX\0", "undefined symbol: strcXX"),
        (b"/lib64/ld-linux", b"/nix64/ld-linux", r"its loader /nix64/\S+ is not there"),
    ],
    ids=["library", "symbol", "loader"],
)
def test_program_that_does_not_link_is_refused(root, tmp_path, old, new, cause):
    with pytest.raises(UsageError, match=f"cannot run on debian:trixie .*{cause}"):
        settings_with(rebuilt(root / SCHEDD, tmp_path, old, new)).try_replacements()


@pytest.mark.parametrize("kept", [0.0001, 0.5])
def test_truncated_program_is_refused(root, tmp_path, kept):
    path = rebuilt(root / SCHEDD, tmp_path)
    os.truncate(path, int(path.stat().st_size * kept))
    with pytest.raises(UsageError, match="cannot run on debian:trixie"):
        settings_with(path).try_replacements()


def test_library_must_have_what_the_daemons_ask_of_it(root, tmp_path):
    (library,) = root.glob("usr/lib/libcondor_utils*.so")
    settings_with(rebuilt(library, tmp_path)).try_replacements()
    lacking = rebuilt(library, tmp_path, b"_Z7dc_main", b"_Z7dc_maiX")
    with pytest.raises(UsageError, match=r"condor_master: undefined symbol: _Z7dc_main"):
        settings_with(lacking).try_replacements()


def test_two_names_of_one_file_are_refused(root, tmp_path):
    on = rebuilt(root / "usr/sbin/condor_on", tmp_path)
    with pytest.raises(UsageError, match="is the same file as another"):
        settings_with(on, rebuilt(on, tmp_path, name="condor_off")).try_replacements()


@pytest.mark.parametrize("words", [("run", "-m", "claim"), ("up", "single")], ids=["run", "up"])
def test_name_that_the_build_lacks_is_bad_input(root, tmp_path, words):
    path = rebuilt(root / SCHEDD, tmp_path, name="condor_shedd")
    done = command(tmp_path, "crosswind", *words, "--replace", path)
    assert done.status == 2
    assert "no file named condor_shedd; did you mean 'condor_schedd'?" in done.stdout + done.stderr


def test_the_rebuilt_daemon_runs_and_is_recorded_but_not_in_the_baseline(root, tmp_path):
    path = rebuilt(root / "usr/sbin/condor_master", tmp_path, b"pid and pgroup", b"PID and PGROUP")
    before = file_digest(root / "usr/sbin/condor_master")
    suite = """
        @pytest.mark.requirement("ADS-01")
        def test_master_is_the_rebuilt_one(lab):
            assert lab.manager.log("master", "PID and PGROUP")
    """
    options = ("--replace", path, "--baseline", "debian:trixie", *ON_X86_64)
    done = run_suite(tmp_path, suite, *options)
    result = done.result("ADS-01")
    assert (done.status, result["outcome"]) == (0, "passed")
    assert result["builds"][0]["replaced"] == {"condor_master": file_digest(path)}
    assert "Fixes (1)" in (done.out / "comparison.md").read_text()
    assert file_digest(root / "usr/sbin/condor_master") == before
