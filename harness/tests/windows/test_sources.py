"""An MSI or a zip as `--build`, and where it runs. The zips here hold only headers."""

import base64
import dataclasses
import struct
import zipfile

import pytest

from crosswind.builds.install.windows import PROGRAMS, installer_of
from crosswind.builds.sources.parsing import parse_builds, parse_source
from crosswind.lab.runtimes import Runtimes
from crosswind.model.errors import UsageError
from crosswind.model.platforms import LINUX_X86_64, WINDOWS_X86_64, Target
from crosswind.model.site import Site
from crosswind.model.topology import load_topology
from crosswind.model.variants import Variant
from crosswind.system.cache import Cache

from .packages import make_msi, make_zip, standin

HOST_KEY = base64.b64encode(b"\0\0\0\x0bssh-ed25519").decode()


def program(machine=0x8664, stamp=b"$CondorVersion: 25.1.2 2026-01-01 $"):
    return b"MZ".ljust(60) + struct.pack("<I4sH", 64, b"PE\0\0", machine) + stamp


def prepare(path):
    return parse_source(str(path)).prepare(WINDOWS_X86_64, Cache(path.parent / "cache"), print)


@pytest.mark.parametrize("top", ["", "condor-25.1.2/", "a/b c/"])
def test_a_zip_gives_its_release_folder_and_the_version_compiled_in(tmp_path, top):
    build = prepare(make_zip(tmp_path / "condor-9.9.9.bin", program(), top))
    assert (build.version, build.platform, installer_of(build)) == ("25.1.2", WINDOWS_X86_64, None)
    assert (build.root / "etc/żółć notes.txt").read_bytes() == b"notes\r\n"


def test_a_zip_written_with_backslashes_is_unpacked_into_folders(tmp_path):
    with zipfile.ZipFile(tmp_path / "condor.zip", "w") as archive:
        archive.writestr("condor\\bin\\", "")
        for name in PROGRAMS:
            archive.writestr(f"condor\\bin\\{name}.exe", program())
    assert prepare(tmp_path / "condor.zip").version == "25.1.2"


def test_a_windows_build_joins_a_linux_one_under_one_name(tmp_path):
    path = make_zip(tmp_path / "condor.zip", program())
    sources = parse_builds(["debian:trixie", str(path)])
    assert str(sources["candidate", WINDOWS_X86_64]) == str(path)
    assert len([name for name, _ in sources if name == "candidate"]) == 3


def truncated(path):
    path.write_bytes(make_zip(path, program()).read_bytes()[:300])


def with_entry(name):
    def make(path):
        with zipfile.ZipFile(make_zip(path, program()), "a") as archive:
            archive.writestr(name, "x")

    return make


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda path: path.write_bytes(b""), "an empty file"),
        (lambda path: path.write_text("<html>Not found</html>"), "neither an MSI nor a zip"),
        (truncated, "truncated or damaged"),
        (lambda path: make_zip(path, program(), names=["other"]), "not HTCondor for Windows"),
        (lambda path: make_zip(path, program(), names=PROGRAMS[:-1]), "has no condor_status.exe"),
        (lambda path: make_zip(path, program(0x14C)), "is for 32-bit Windows"),
        (lambda path: make_zip(path, b"\x7fELF"), "is no Windows program"),
        (lambda path: make_zip(path, program(stamp=b"")), "names a version"),
        (with_entry("other/bin/condor_master.exe"), "holds several builds"),
        (with_entry("..\\..\\outside"), "escapes the archive"),
        (with_entry("C:/outside"), "escapes the archive"),
        (with_entry("condor-0.0.1/bin"), "truncated or damaged"),
    ],
)
def test_a_bad_file_is_refused_in_one_line(tmp_path, make, complaint):
    make(tmp_path / "condor.zip")
    with pytest.raises(UsageError, match=rf"^\S*condor.zip: .*{complaint}.*; .*$"):
        prepare(tmp_path / "condor.zip")
    assert not list(tmp_path.glob("cache/store/*"))


@pytest.mark.slow
def test_an_msi_is_unpacked_and_kept(tmp_path):
    path = make_msi(tmp_path / "condor.msi", standin("service"))
    build = prepare(path)
    assert build.version == "0.0.1"
    assert installer_of(build).read_bytes() == path.read_bytes()
    assert (build.root / "bin/condor_startd.exe").read_bytes() == standin("service").read_bytes()


@pytest.mark.slow
def test_half_an_msi_is_refused(tmp_path):
    whole = make_msi(tmp_path / "condor.msi", standin("service")).read_bytes()
    (tmp_path / "condor.msi").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(UsageError, match="truncated or damaged"):
        prepare(tmp_path / "condor.msi")


def test_a_windows_host_runs_in_the_image_when_the_site_has_no_machine(tmp_path):
    (tmp_path / "disk").touch()
    account = {"user": "a", "host_key": f"ssh-ed25519 {HOST_KEY}"}
    image = {"platform": WINDOWS_X86_64.name, "disk": tmp_path / "disk", **account}
    site = Site.model_validate({"schema": 1, "images": {"w": image}})
    runtimes = Runtimes("namespace", Cache(), print, site)
    placements = runtimes.place(
        load_topology("single"), Target(WINDOWS_X86_64), LINUX_X86_64, Variant()
    )
    settled = next(each for each in placements if each.subject)
    assert (settled.runtime, runtimes.lacks(settled)) == ("vm", None)
    as_manager = dataclasses.replace(settled, roles=("manager",))
    assert runtimes.lacks(as_manager) == "a Windows host can only be an execute host"
