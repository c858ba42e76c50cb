"""What a Debian package says of itself."""

import re
from dataclasses import dataclass
from email.parser import HeaderParser
from pathlib import Path, PurePosixPath

from crosswind.builds.formats.archives import Archive
from crosswind.builds.formats.paths import first_block
from crosswind.model.errors import UsageError

_CONTROL = PurePosixPath("control")
_MAX_CONTROL = 1 << 20


@dataclass(frozen=True)
class Package:
    path: Path
    name: str
    version: str
    architecture: str
    #: Every name in Depends and Pre-Depends, alternatives included.
    needs: frozenset[str]
    #: Its own name and those in Provides.
    provides: frozenset[str]

    @property
    def files(self) -> Archive:
        return _part(self.path, "--fsys-tarfile")


def _part(path: Path, option: str) -> Archive:
    return Archive(str(path), ("dpkg-deb", option, str(path.absolute())), "a Debian package")


def read_package(path: Path) -> Package:
    first_block(str(path), path)
    members = _part(path, "--ctrl-tarfile").files()
    found = [file.read(_MAX_CONTROL) for name, file in members if file and name == _CONTROL]
    control = HeaderParser().parsestr(b"".join(found[-1:]).decode(errors="replace").lstrip())
    if "Package" not in control:
        raise UsageError(f"{path}: damaged: it names no package; fetch or build it again")

    def names(*fields: str) -> frozenset[str]:
        relations = ",".join(control.get(field, "") for field in fields)
        return frozenset(re.findall(r"(?:^|[,|])\s*([a-z0-9][a-z0-9+.-]*)", relations))

    return Package(
        path,
        control["Package"],
        control.get("Version", ""),
        control.get("Architecture", "no stated machine"),
        needs=names("Depends", "Pre-Depends"),
        provides=names("Package", "Provides"),
    )
