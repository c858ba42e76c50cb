"""A release tarball or a `release_dir` as a source."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crosswind.builds.build import Build, Progress
from crosswind.builds.formats.archives import Archive
from crosswind.builds.formats.contents import platform_of
from crosswind.builds.install.own import OwnBuild
from crosswind.builds.install.releases import install_release
from crosswind.builds.sources.given import Given
from crosswind.model.platforms import Platform
from crosswind.system.cache import Cache, file_digest

#: By a file's first bytes.
_DECOMPRESSORS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ": "xz", b"BZh": "bzip2", b"(\xb5/\xfd": "zstd"}
#: The same files give the same stream, whoever made them and when.
_PACK = ("tar", "--create", "--sort=name", "--mtime=@0", "--owner=:0", "--group=:0", "--format=gnu")


@dataclass(frozen=True)
class ReleaseSource:
    path: Path
    archive: Archive
    base: str | None = None

    def __str__(self) -> str:
        return self.archive.label

    @functools.cached_property
    def _platform(self) -> Platform:
        return platform_of(self.archive)

    def platforms(self) -> Sequence[Platform]:
        return [self._platform]

    def prepare(self, platform: Platform, cache: Cache, progress: Progress) -> Build:
        sha256 = file_digest(self.path) if self.path.is_file() else self.archive.checksum()
        install = functools.partial(install_release, self.archive)
        own = OwnBuild(str(self), platform, sha256, [self.archive], install, self.base)
        return own.prepare(cache, progress)


def recognise(given: Given) -> ReleaseSource | None:
    argv = _printer(given)
    return ReleaseSource(given.path, Archive(given.text, argv), given.base) if argv else None


def _printer(given: Given) -> tuple[str, ...] | None:
    """The program that prints the build as a tar stream."""
    path = given.path
    if given.is_folder and any((path / s / "condor_master").exists() for s in ("sbin", "usr/sbin")):
        return (*_PACK, "--numeric-owner", f"--directory={path.absolute()}", ".")
    for magic, program in _DECOMPRESSORS.items():
        if given.head.startswith(magic):
            return (program, "--decompress", "--stdout", str(path.resolve()))
    return ("cat", str(path.absolute())) if given.head[257:262] == b"ustar" else None
