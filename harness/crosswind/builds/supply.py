"""The builds of one run, each prepared when it is first needed."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from crosswind.builds.build import Build, Progress, Replacement
from crosswind.builds.sources.parsing import Sources
from crosswind.model.errors import HarnessError
from crosswind.model.platforms import LINUX, Platform
from crosswind.model.results import BuildRecord
from crosswind.system.cache import Cache


class Supply:
    def __init__(
        self,
        sources: Sources,
        cache: Cache,
        progress: Progress,
        replacements: Sequence[Replacement] = (),
    ) -> None:
        """`replacements` are for the candidate."""
        self.replacements = replacements
        self.sources = sources
        self.cache = cache
        self.progress = progress
        self._ready: dict[tuple[str, Platform], Build] = {}
        self._failures: dict[tuple[str, Platform], HarnessError] = {}

    def has(self, name: str, platform: Platform) -> bool:
        return (name, platform) in self.sources

    @property
    def usual_platform(self) -> Platform:
        """For hosts whose platform is not the point."""
        return next((each for each in LINUX if self.has("candidate", each)), LINUX[0])

    def get(self, name: str, platform: Platform) -> Build:
        key = (name, platform)
        # Trying again for each test would turn one failure of a minute into an hour.
        if key in self._failures:
            raise self._failures[key].with_traceback(None)
        if key not in self._ready:
            try:
                build = self.sources[key].prepare(platform, self.cache, self.progress)
            except HarnessError as error:
                self._failures[key] = error
                raise
            if name == "candidate":
                fitting = tuple(each for each in self.replacements if each.platform == platform)
                build = replace(build, replacements=fitting)
            self._ready[key] = build
        return self._ready[key]

    def prepare(self, names: Iterable[str]) -> None:
        """Prepares these builds for all their platforms, two at a time."""
        wanted = [key for name in names for key in self.sources if key[0] == name]
        pool = ThreadPoolExecutor(max_workers=2)
        try:
            list(pool.map(lambda key: self.get(*key), wanted))
        finally:
            pool.shutdown(cancel_futures=True)

    def records(self) -> list[BuildRecord]:
        return [self._ready[key].record(key[0]) for key in self.sources if key in self._ready]
