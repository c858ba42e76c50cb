"""Tells what kind of Linux build a file or folder is, by its content."""

import os
from pathlib import Path

from crosswind.builds.build import Source
from crosswind.builds.install.systems import USE_AN_IMAGE
from crosswind.builds.sources.packages import PackageSource
from crosswind.builds.sources.releases import ReleaseSource, release_dir, tarball
from crosswind.model.errors import UsageError

_DEB = b"!<arch>\n"
_RPM = b"\xed\xab\xee\xdb"


def linux_source(text: str, path: Path, base: str | None) -> Source:
    try:
        return _folder(text, path, base) if path.is_dir() else _file(text, path, base)
    except OSError as error:
        raise UsageError(f"{text}: {error.strerror}; check the path") from None


def _file(text: str, path: Path, base: str | None) -> Source:
    if not path.is_file():
        raise UsageError(f"{text}: a pipe or a device; save the build to a file first")
    with path.open("rb") as stream:
        head = stream.read(512)
    if head.startswith(_DEB):
        return PackageSource(text, (path,), base)
    if archive := tarball(text, path, head):
        return ReleaseSource(path, archive, base)
    if head.startswith(_RPM):
        raise UsageError(f"{text}: an RPM cannot be installed on Debian; {USE_AN_IMAGE}")
    problem = "neither a Debian package nor a tarball" if head else "an empty file"
    raise UsageError(f"{text}: {problem}; fetch or build it again")


def _folder(text: str, path: Path, base: str | None) -> Source:
    if archive := release_dir(text, path):
        return ReleaseSource(path, archive, base)
    entries = sorted(path.iterdir())
    if debs := tuple(each for each in entries if each.suffix.lower() == ".deb"):
        return PackageSource(text, debs, base)
    if any(each.suffix.lower() == ".rpm" for each in entries):
        raise UsageError(f"{text}: RPMs cannot be installed on Debian; {USE_AN_IMAGE}")
    likely = [e.name for e in entries if e.name == "release_dir" or e.match("condor-*.tar*")]
    fix = f"did you mean {text.rstrip(os.sep)}/{likely[0]}?" if likely else "check the path"
    raise UsageError(f"{text}: has neither .deb files nor sbin/condor_master; {fix}")
