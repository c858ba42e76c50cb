"""What every source yields."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from crosswind.model.platforms import Platform
from crosswind.model.results import BuildRecord
from crosswind.system.cache import Cache, digest

#: Takes one line of progress.
Progress = Callable[[str], None]


@dataclass(frozen=True)
class Replacement:
    """A rebuilt program or library, which stands in for a build's file of the same name."""

    name: str
    platform: Platform
    #: What the user typed.
    source: str
    sha256: str
    #: Read once, so that a rebuild in the middle of a run cannot change what is tested.
    content: bytes = field(repr=False, compare=False)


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
    #: What hosts lay over `root`. `sha256` is of the build without them.
    replacements: tuple[Replacement, ...] = ()

    def record(self, name: str) -> BuildRecord:
        source, sha256 = self.source, self.sha256
        if files := self.replacements:
            source += f" with {', '.join(each.name for each in files)} replaced"
            sha256 = digest(sha256, *(f"{each.name}={each.sha256}" for each in files))
        return BuildRecord(
            name=name,
            platform=self.platform.name,
            version=self.version,
            sha256=sha256,
            source=source,
            replaced={each.name: each.sha256 for each in files},
        )


class Source(Protocol):
    """Somewhere HTCondor comes from. Its `str` is what the user typed."""

    def platforms(self) -> Sequence[Platform]:
        """Answers without building anything."""

    def prepare(self, platform: Platform, cache: Cache, progress: Progress) -> Build:
        """Builds what the cache lacks."""
