"""`debian:SUITE`: Debian's own `condor` package."""

from collections.abc import Sequence
from dataclasses import dataclass

from crosswind.builds.build import Build, Progress
from crosswind.builds.install.systems import SUITES_WITH_HTCONDOR, with_debians_htcondor
from crosswind.builds.sources.given import Given
from crosswind.model.platforms import LINUX, Platform
from crosswind.system.cache import Cache


@dataclass(frozen=True)
class DebianSource:
    suite: str

    def __str__(self) -> str:
        return f"debian:{self.suite}"

    def platforms(self) -> Sequence[Platform]:
        return LINUX

    def prepare(self, platform: Platform, cache: Cache, progress: Progress) -> Build:
        return with_debians_htcondor(self.suite, platform, cache, progress)


DEBIAN = {str(source): source for source in map(DebianSource, SUITES_WITH_HTCONDOR)}


def recognise(given: Given) -> DebianSource | None:
    return DEBIAN.get(given.text)
