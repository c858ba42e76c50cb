"""A release tarball or a `release_dir` as a source."""

import functools
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from crosswind.builds.build import Build, Progress
from crosswind.builds.install.own import Installed, OwnBuild
from crosswind.builds.install.sandbox import check_inside, run_inside
from crosswind.builds.sources.archives import Archive
from crosswind.builds.sources.contents import Contents, platform_of
from crosswind.model.errors import UsageError
from crosswind.model.platforms import Platform
from crosswind.system.cache import Cache, file_digest

RELEASE_DIR = PurePosixPath("/opt/condor")

#: By a file's first bytes.
_DECOMPRESSORS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ": "xz", b"BZh": "bzip2", b"(\xb5/\xfd": "zstd"}
#: The same files give the same stream, whoever made them and when.
_PACK = ("tar", "--create", "--sort=name", "--mtime=@0", "--owner=:0", "--group=:0", "--format=gnu")

_UNPACKED = "/opt/unpacked"
_UNPACK = f"mkdir {_UNPACKED}; tar --extract --no-same-owner --touch --directory {_UNPACKED}"
# The build's libraries come last, so that they replace none that the system's programs use.
_WIRE_IN = f"""
chmod -R a+rX {_UNPACKED}
ln -s "{_UNPACKED}/$1" {RELEASE_DIR}
for program in {RELEASE_DIR}/bin/* {RELEASE_DIR}/sbin/*; do ln -sf "$program" /usr/local/bin; done
printf '%s\\n' {RELEASE_DIR}/lib {RELEASE_DIR}/lib/condor >/etc/ld.so.conf.d/zzz-condor.conf
ldconfig
mkdir -p /etc/condor
"""


def tarball(text: str, path: Path, head: bytes) -> Archive | None:
    """None if `head`, the file's first block, is not that of a tarball."""
    for magic, program in _DECOMPRESSORS.items():
        if head.startswith(magic):
            return Archive(text, (program, "--decompress", "--stdout", str(path.resolve())))
    return Archive(text, ("cat", str(path.absolute()))) if head[257:262] == b"ustar" else None


def release_dir(text: str, path: Path) -> Archive | None:
    """None if the folder is neither a `release_dir` nor an unpacked tarball."""
    if any((path / sbin / "condor_master").exists() for sbin in ("sbin", "usr/sbin")):
        return Archive(text, (*_PACK, "--numeric-owner", f"--directory={path.absolute()}", "."))
    return None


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
        own = OwnBuild(
            str(self), platform, self._sha256(), [self.archive], self._install, self.base
        )
        return own.prepare(cache, progress)

    def _sha256(self) -> str:
        if self.path.is_file():
            return file_digest(self.path)
        checksum = hashlib.sha256()
        with self.archive.stream() as stream:
            while chunk := stream.read(1 << 20):
                checksum.update(chunk)
        return checksum.hexdigest()

    def _install(self, root: Path, contents: Contents) -> Installed:
        # Unpacked from inside the root, no path can lead out of it, whatever the checks missed.
        with self.archive.stream() as stream:
            if not (ran := run_inside(root, _UNPACK, stdin=stream)).ok:
                raise UsageError(f"{self}: does not unpack ({ran.tail()}); pack it again")
        check_inside(root, f"installing {self}", _WIRE_IN, str(contents.prefix))
        declared = re.match(r"condor-(\d+\.\d+\.\d+)", str(contents.prefix))
        return Installed(RELEASE_DIR, declared[1] if declared else "")
