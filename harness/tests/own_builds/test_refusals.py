"""Builds that are refused from their content alone, before anything is installed or run."""

import gzip
import os
import re
import subprocess
import tarfile
import zipfile

import pytest

from crosswind.builds.install.systems import parse_base, suite_for
from crosswind.builds.sources.parsing import parse_builds, parse_source
from crosswind.model.errors import UsageError
from crosswind.model.platforms import LINUX_I686, LINUX_X86_64
from crosswind.system.cache import Cache

from .making import AARCH64, I686, elf, entry, tiny_deb, tiny_files, tiny_release_dir, tiny_tarball


@pytest.fixture
def refusal(tmp_path):
    """The message for a build. Also checks that it is one line, and that nothing was written."""

    def outside_the_cache():
        return {p for p in tmp_path.rglob("*") if not p.is_relative_to(tmp_path / "cache")}

    def prepare(path):
        for (_, platform), source in parse_builds([str(path)]).items():
            source.prepare(platform, Cache(tmp_path / "cache"), lambda line: None)

    def message(path):
        before = outside_the_cache()
        with pytest.raises(UsageError) as caught:
            prepare(path)
        assert outside_the_cache() == before
        assert not list(tmp_path.glob("cache/st*/*"))
        assert "\n" not in str(caught.value)
        assert str(path) in str(caught.value)
        return str(caught.value)

    return message


@pytest.mark.parametrize("mode", ["w:gz", "w:xz", "w:bz2"])
@pytest.mark.parametrize("kept", [0.5, 0.99])
def test_truncated_tarball(tmp_path, refusal, mode, kept):
    path = tiny_tarball(tmp_path / "condor.tar", tiny_files(), mode=mode)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    assert "truncated" in refusal(path)


def test_plain_tarball_cut_between_two_files(tmp_path, refusal):
    files = tiny_files()
    path = tiny_tarball(tmp_path / "condor.tar", {**files, "condor-25.0.1/last": b"x"}, mode="w")
    path.write_bytes(path.read_bytes()[: len(files) * 1024])
    assert "no end marker" in refusal(path)


@pytest.mark.parametrize("kept", [20, 3000, 20000])
def test_truncated_package(tmp_path, refusal, kept):
    path = tiny_deb(tmp_path / "debs", files=tiny_files("usr"))
    path.write_bytes(path.read_bytes()[:kept])
    assert "truncated" in refusal(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "an empty file"),
        (b"<html>404</html>", "neither a Debian package nor a tarball"),
        (gzip.compress(b"text\n" * 500, mtime=0), "not a tar archive"),
        (b"\xed\xab\xee\xdb" + bytes(92), "an RPM .* image:NAME"),
    ],
    ids=["empty", "html", "gzip", "rpm"],
)
def test_file_of_another_kind(tmp_path, refusal, content, cause):
    (tmp_path / "condor.deb").write_bytes(content)
    assert re.search(cause, refusal(tmp_path / "condor.deb"))


def test_software_that_is_not_htcondor(tmp_path, refusal):
    assert "not HTCondor: it holds hello" in refusal(tiny_deb(tmp_path / "a", "hello"))
    assert "not HTCondor" in refusal(tiny_deb(tmp_path / "b", files={"usr/bin/hello": elf()}))
    source_code = {"condor-25.0.1/src/condor_master.V6/master.cpp": b"int main;"}
    assert "not source code" in refusal(tiny_tarball(tmp_path / "src.tgz", source_code))


def test_incomplete_build(tmp_path, refusal):
    files = {name: data for name, data in tiny_files().items() if "starter" not in name}
    assert "has no condor_starter" in refusal(tiny_tarball(tmp_path / "c.tgz", files))


def test_two_builds_in_one_tarball(tmp_path, refusal):
    files = tiny_files("old") | tiny_files("new")
    assert "several builds (new, old)" in refusal(tiny_tarball(tmp_path / "c.tgz", files))


def test_foreign_architecture(tmp_path, refusal):
    assert "built for arm64" in refusal(tiny_deb(tmp_path / "a", arch="arm64"))
    mislabelled = tiny_deb(tmp_path / "b", files=tiny_files("usr", machine=AARCH64))
    assert "built for aarch64" in refusal(mislabelled)
    tarball = tiny_tarball(tmp_path / "c.tgz", tiny_files(machine=AARCH64))
    assert "built for aarch64" in refusal(tarball)


def test_package_labelled_with_the_other_architecture(tmp_path, refusal):
    path = tiny_deb(tmp_path / "debs", files=tiny_files("usr", machine=I686))
    assert "labelled linux-x86_64, but its binaries are for linux-i686" in refusal(path)


@pytest.mark.parametrize("stamp", ["x86_64_AlmaLinux9", "X86_64-Ubuntu_24.04", "x86_64_Debian11"])
def test_another_distribution(tmp_path, refusal, stamp):
    message = refusal(tiny_tarball(tmp_path / "c.tgz", tiny_files(stamp=stamp)))
    assert stamp in message
    assert "image:NAME" in message


def test_build_that_names_no_system(tmp_path, refusal):
    assert "--base" in refusal(tiny_tarball(tmp_path / "c.tgz", tiny_files(stamp="")))


@pytest.mark.parametrize("way", ["parent", "absolute", "symlink", "hardlink", "linked symlink"])
def test_paths_that_escape(tmp_path, refusal, way):
    outside = tmp_path / "outside"
    outside.mkdir()
    door = entry("top/door", tarfile.SYMTYPE, str(outside))
    extra = {
        "parent": [entry("top/../../escaped")],
        "absolute": [entry(f"{outside}/escaped")],
        "symlink": [door, entry("./top//door/escaped")],
        "hardlink": [entry("top/escaped", tarfile.LNKTYPE, "../outside")],
        "linked symlink": [door, entry("top/b", tarfile.LNKTYPE, "top/door"), entry("top/b/x")],
    }[way]
    assert "escapes the archive" in refusal(tiny_tarball(tmp_path / "c.tgz", tiny_files(), extra))


def test_package_with_a_path_that_escapes(tmp_path, refusal):
    path = tiny_deb(tmp_path / "debs", files=tiny_files("usr"))
    data = tiny_tarball(tmp_path / "data.tar", tiny_files("usr"), [entry("../escaped")], "w")
    head = path.read_bytes().partition(b"data.tar ")[0]
    member = f"{'data.tar':16}{0:<12}{0:<6}{0:<6}{100644:<8}{data.stat().st_size:<10}`\n"
    path.write_bytes(head + member.encode() + data.read_bytes())
    assert "'../escaped' escapes the archive" in refusal(path)


def test_device_in_a_tarball(tmp_path, refusal):
    path = tiny_tarball(tmp_path / "c.tgz", tiny_files(), [entry("top/disk", tarfile.BLKTYPE)])
    assert "is a device" in refusal(path)


def test_size_past_the_limit_is_refused_from_the_header_alone(tmp_path, refusal):
    huge = entry("top/huge")
    huge.size = 17 << 30
    (tmp_path / "c.tgz").write_bytes(gzip.compress(huge.tobuf() + bytes(20480)))
    assert "past the limit of 16 GiB" in refusal(tmp_path / "c.tgz")


def test_names_that_are_not_utf8(tmp_path, refusal):
    name, cause = "caf\udce9", r"caf\\xe9.* is not UTF-8"
    assert re.search(cause, refusal(tiny_tarball(tmp_path / "c.tgz", tiny_files(name))))
    assert re.search(cause, refusal(tiny_deb(tmp_path / "a", files=tiny_files(name))))
    tiny_deb(tmp_path / "b").rename(tmp_path / f"b/{name}.deb")
    assert re.search(cause, refusal(tmp_path / "b"))
    (tiny_release_dir(tmp_path / "release") / name).touch()
    assert re.search(cause, refusal(tmp_path / "release"))
    with pytest.raises(UsageError, match=cause):
        parse_source(str(tiny_release_dir(tmp_path / name)))


def test_zip_with_a_name_that_is_not_utf8(tmp_path, refusal):
    with zipfile.ZipFile(path := tmp_path / "c.zip", "w") as archive:
        archive.writestr("café", b"")
    path.write_bytes(path.read_bytes().replace("é".encode(), b"\xe9\xe9"))
    assert "not UTF-8" in refusal(path)


def test_input_with_no_end(tmp_path, refusal):
    assert "a pipe or a device" in refusal("/dev/zero")
    (tmp_path / "debs").mkdir()
    os.mkfifo(tmp_path / "debs/condor.deb")
    assert "a pipe or a device" in refusal(tmp_path / "debs")
    os.truncate(tiny_tarball(tmp_path / "c.tar", tiny_files(), mode="w"), 1 << 40)
    assert "past the limit of 16 GiB" in refusal(tmp_path / "c.tar")
    (core := tiny_release_dir(tmp_path / "release") / "var").touch()
    os.truncate(core, 1 << 40)
    assert "past the limit of 16 GiB" in refusal(tmp_path / "release")


@pytest.mark.parametrize("endless", ["padding", "name", "headers"])
def test_tarball_that_goes_on_and_on(tmp_path, refusal, endless):
    long_name = entry("././@LongLink", tarfile.GNUTYPE_LONGNAME)
    long_name.size = 1 << 40 if endless == "name" else 0
    start = {
        "padding": tiny_tarball(tmp_path / "whole", tiny_files(), mode="w").read_bytes(),
        "name": long_name.tobuf(tarfile.GNU_FORMAT),
        "headers": long_name.tobuf(tarfile.GNU_FORMAT) * 5000,
    }[endless]
    (tmp_path / "c.tgz").write_bytes(gzip.compress(start) + gzip.compress(bytes(1 << 20)) * 2000)
    assert re.search("goes on far beyond|recursion", refusal(tmp_path / "c.tgz"))


def test_folders_that_hold_no_build(tmp_path, refusal):
    (tmp_path / "build/release_dir").mkdir(parents=True)
    assert f"did you mean {tmp_path}/build/release_dir?" in refusal(tmp_path / "build")
    (tmp_path / "build/condor.rpm").touch()
    assert "image:NAME" in refusal(tmp_path / "build")
    assert "no such file" in refusal(tmp_path / "absent.deb")


def test_folder_with_two_versions(tmp_path, refusal):
    tiny_deb(tmp_path / "debs", version="25.0.1-1")
    tiny_deb(tmp_path / "debs", version="25.0.2-1")
    assert "keep one" in refusal(tmp_path / "debs")


def test_folder_gives_every_platform_that_it_has_and_no_previous(tmp_path):
    for arch in ("amd64", "i386", "arm64"):
        tiny_deb(tmp_path / "debs", arch=arch)
    sources = parse_builds([str(tmp_path / "debs")])
    assert list(sources) == [("candidate", LINUX_X86_64), ("candidate", LINUX_I686)]


def test_kind_and_platform_come_from_the_content_not_the_name(tmp_path):
    plain = tiny_tarball(tmp_path / "plain", tiny_files(machine=I686), mode="w")
    subprocess.run(["gzip", "--suffix=.x86_64.deb", plain], check=True)
    assert parse_source(f"{plain}.x86_64.deb").platforms() == [LINUX_I686]


@pytest.mark.parametrize(
    ("stamp", "suite"),
    [("x86_64_Debian12", "bookworm"), ("I686-Debian_13", "trixie"), ("X86_64-Debian_", "forky")],
)
def test_system_comes_from_the_stamp(stamp, suite):
    assert suite_for("build", stamp) == suite


def test_base_is_named_in_any_usual_way():
    assert {parse_base(text) for text in ("debian:trixie", "Trixie", "debian:13")} == {"trixie"}
    with pytest.raises(UsageError, match="did you mean 'debian:forky'"):
        parse_base("debian:forki")
