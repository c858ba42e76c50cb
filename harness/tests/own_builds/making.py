"""Makes builds to bring: tiny ones that are only ever read, and real ones from Debian's package."""

import io
import struct
import subprocess
import tarfile
from pathlib import Path

from crosswind.builds.formats.contents import PROGRAMS
from crosswind.builds.sources.debian import DebianSource
from crosswind.model.platforms import LINUX_X86_64
from crosswind.system.cache import Cache

X86_64, I686, AARCH64 = (2, 62), (1, 3), (2, 183)


def elf(machine=X86_64, stamp="X86_64-Debian_13"):
    header = b"\x7fELF" + bytes([machine[0], 1]) + bytes(12) + struct.pack("<H", machine[1])
    return header + (f"$CondorPlatform: {stamp} $".encode() if stamp else b"")


def tiny_files(top="condor-25.0.1/usr", **binary):
    return {f"{top}/sbin/{name}": elf(**binary) for name in PROGRAMS}


def tiny_release_dir(folder):
    (folder / "sbin").mkdir(parents=True)
    for name, content in tiny_files(".").items():
        (folder / name).write_bytes(content)
    return folder


def entry(name, kind=tarfile.REGTYPE, target=""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, target
    return info


def tiny_tarball(path, files, extra=(), mode="w:gz"):
    with tarfile.open(path, mode) as tar:
        for name, content in files.items():
            info = entry(name)
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
        for info in extra:
            tar.addfile(info)
    return path


def tiny_deb(folder, name="condor", arch="amd64", version="25.0.1-1", files=None, **fields):
    tree = folder.parent / f"tree-{name}-{arch}-{version}"
    control = {"Package": name, "Version": version, "Architecture": arch, **fields}
    control |= {"Maintainer": "Nobody <nobody@lab.test>", "Description": "for a test"}
    text = "".join(f"{key}: {value}\n" for key, value in control.items())
    for relative, content in {**(files or {}), "DEBIAN/control": text.encode()}.items():
        (tree / relative).parent.mkdir(parents=True, exist_ok=True)
        (tree / relative).write_bytes(content)
    folder.mkdir(exist_ok=True)
    return pack_deb(tree, folder / f"{name}_{version}_{arch}.deb")


def pack_deb(tree, path):
    subprocess.run(["dpkg-deb", "-Znone", "--build", tree, path], check=True, capture_output=True)
    return path


def debians_package(suite="trixie", platform=LINUX_X86_64):
    build = DebianSource(suite).prepare(platform, Cache(), print)
    return build, build.root.parent / "condor.deb"


def unpack_deb(deb, tree):
    subprocess.run(["dpkg-deb", "--raw-extract", deb, tree], check=True)
    return tree


def upstream_tarball(deb, version, folder):
    """The package's files below one folder, with links for the layout of older releases."""
    top = folder / f"condor-{version}-1-x86_64_Debian13-stripped"
    subprocess.run(["dpkg-deb", "--extract", deb, top], check=True)
    for name in ("bin", "sbin", "lib"):
        (top / name).symlink_to(f"usr/{name}")
    (top / "libexec").symlink_to("usr/libexec/condor")
    (top / "usr/lib/condor/lib").symlink_to("..")
    path = folder / f"{top.name}.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=1) as tar:
        tar.add(top, top.name)
    return path


def upstream_release_dir(deb, folder):
    """What `make install` leaves: bin, sbin, lib and libexec, with nothing nested."""
    usr = unpack_deb(deb, folder / "tree") / "usr"
    release = folder / "release_dir"
    release.mkdir()
    for name in ("bin", "sbin", "lib", "libexec/condor"):
        (usr / name).rename(release / Path(name).parts[0])
    for each in (release / "lib/condor").iterdir():
        each.rename(release / "lib" / each.name)
    (release / "lib/condor").rmdir()
    return release
