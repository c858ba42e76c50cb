"""What every source yields."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from crosswind.model.platforms import Platform
from crosswind.model.results import BuildRecord
from crosswind.system.cache import Cache

#: Takes one line of progress.
Progress = Callable[[str], None]


@dataclass(frozen=True)
class Build:
    """HTCondor for one platform, ready for a host to run."""

    source: str
    platform: Platform
    version: str
    #: Of the package or archive that HTCondor came from.
    sha256: str
    #: What a host boots from. For Linux, a root filesystem with HTCondor in it.
    root: Path
    #: Where HTCondor is on the host: knobs such as RELEASE_DIR and LIBEXEC.
    release_dir: str = "/usr"
    libexec: str = "/usr/libexec/condor"
    lib: str = "/usr/lib/condor"
    #: The container image that the build came as, if it did.
    image: str = ""

    def record(self, name: str) -> BuildRecord:
        return BuildRecord(
            name=name,
            platform=self.platform.name,
            version=self.version,
            sha256=self.sha256,
            source=self.source,
        )


class Source(Protocol):
    """Somewhere HTCondor comes from. Its `str` is what the user typed."""

    def platforms(self) -> Sequence[Platform]:
        """Answers without building anything."""

    def prepare(self, platform: Platform, cache: Cache, progress: Progress) -> Build:
        """Builds what the cache lacks."""
