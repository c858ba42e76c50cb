"""HTCondor for Windows, as its MSI or its zip."""

from collections.abc import Sequence
from dataclasses import dataclass

from crosswind.builds.build import Build, Progress
from crosswind.builds.install.windows import WindowsArchive
from crosswind.builds.sources.given import Given
from crosswind.model.errors import UsageError
from crosswind.model.platforms import WINDOWS_X86_64, Platform
from crosswind.system.cache import Cache

_MSI = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_ZIP = b"PK\x03\x04"


@dataclass(frozen=True)
class WindowsSource:
    archive: WindowsArchive

    def __str__(self) -> str:
        return str(self.archive)

    def platforms(self) -> Sequence[Platform]:
        return [WINDOWS_X86_64]

    def prepare(self, platform: Platform, cache: Cache, progress: Progress) -> Build:
        return self.archive.unpack(cache, progress)


def recognise(given: Given) -> WindowsSource | None:
    if given.head.startswith((_MSI, _ZIP)):
        return WindowsSource(WindowsArchive(given.text, given.path, given.head.startswith(_MSI)))
    if given.path.is_file() and given.path.suffix.lower() in (".msi", ".zip"):
        problem = "neither an MSI nor a zip" if given.head else "an empty file"
        raise UsageError(f"{given.text}: {problem}; fetch or build it again")
    return None
