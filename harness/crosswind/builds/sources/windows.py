"""HTCondor for Windows, as its MSI or its zip."""

from crosswind.builds.install.windows import WindowsArchive
from crosswind.builds.sources.given import Given
from crosswind.model.errors import UsageError

_MSI = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_ZIP = b"PK\x03\x04"


def recognise(given: Given) -> WindowsArchive | None:
    if given.head.startswith((_MSI, _ZIP)):
        return WindowsArchive(given.text, given.path, given.head.startswith(_MSI))
    if given.path.is_file() and given.path.suffix.lower() in (".msi", ".zip"):
        problem = "neither an MSI nor a zip" if given.head else "an empty file"
        raise UsageError(f"{given.text}: {problem}; fetch or build it again")
    return None
