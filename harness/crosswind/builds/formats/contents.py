"""What a user's build is, read from its files: its platform, its system and its layout."""

import contextlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO

from crosswind.builds.formats.archives import Archive
from crosswind.builds.formats.elf import elf_platform
from crosswind.model.errors import UsageError
from crosswind.model.platforms import Platform

#: Without any of these no pool can run a job.
PROGRAMS = (
    *("condor_master", "condor_collector", "condor_negotiator", "condor_schedd", "condor_shadow"),
    *("condor_startd", "condor_starter", "condor_procd", "condor_shared_port"),
    *("condor_version", "condor_config_val", "condor_status", "condor_submit", "condor_q"),
)

_STAMP = re.compile(rb"\$CondorPlatform: ([!-#%-~]{1,80}) \$")


@dataclass(frozen=True)
class Contents:
    platform: Platform
    #: The `$CondorPlatform$` that was compiled in, such as X86_64-Debian_13. May be empty.
    stamp: str
    #: Where each of PROGRAMS is.
    programs: dict[str, PurePosixPath]

    @property
    def prefix(self) -> PurePosixPath:
        """The folder that holds `bin` and `sbin`."""
        return self.programs["condor_master"].parent.parent


def platform_of(archive: Archive) -> Platform:
    """Reads no further than the first of HTCondor's binaries."""
    with contextlib.closing(archive.files()) as files:
        for path, content in files:
            if content and (platform := _core_platform(archive, path, content)):
                return platform
    raise _not_htcondor(archive.label)


def survey(label: str, archives: Iterable[Archive]) -> Contents:
    """Reads and checks every byte of the archives that together make one build."""
    platforms: set[Platform] = set()
    stamp = ""
    found: dict[str, list[PurePosixPath]] = {name: [] for name in PROGRAMS}
    for archive in archives:
        for path, content in archive.files():
            if path.name in found and {"bin", "sbin", "libexec"} & set(path.parts[-3:]):
                found[path.name].append(path)
            if content and (platform := _core_platform(archive, path, content)):
                platforms.add(platform)
                stamp = stamp or _find_stamp(content)
    if not platforms:
        raise _not_htcondor(label)
    if len(platforms) > 1:
        raise UsageError(f"{label}: mixes x86_64 and i686 binaries; give each its own --build")
    if missing := [name for name, paths in found.items() if not paths]:
        raise UsageError(f"{label}: has no {', '.join(missing)}; give a complete build of HTCondor")
    if len(prefixes := {str(path.parent.parent) for path in found["condor_master"]}) > 1:
        raise UsageError(f"{label}: holds several builds ({', '.join(sorted(prefixes))}); give one")
    return Contents(platforms.pop(), stamp, {name: paths[0] for name, paths in found.items()})


def _core_platform(archive: Archive, path: PurePosixPath, content: IO[bytes]) -> Platform | None:
    """None for a file that is not one of HTCondor's main binaries."""
    is_core = path.name in PROGRAMS or path.match("libcondor_utils*.so")
    return elf_platform(archive.label, content.read(20)) if is_core else None


def _not_htcondor(label: str) -> UsageError:
    return UsageError(
        f"{label}: not HTCondor for Linux: it has no condor_master binary; "
        "give a built release, not source code or another package"
    )


def _find_stamp(content: IO[bytes]) -> str:
    window = b""
    while chunk := content.read(1 << 20):
        window = window[-128:] + chunk
        if found := _STAMP.search(window):
            return found[1].decode()
    return ""
