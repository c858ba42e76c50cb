"""A `.deb`, or a folder of them, as a source."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crosswind.builds.build import Build, Progress
from crosswind.builds.formats.contents import Contents
from crosswind.builds.formats.debs import Package, read_package
from crosswind.builds.formats.elf import foreign_architecture
from crosswind.builds.formats.paths import check_name
from crosswind.builds.install.own import Installed, OwnBuild
from crosswind.builds.install.packages import install_packages
from crosswind.builds.sources.given import Given
from crosswind.model.errors import UsageError
from crosswind.model.platforms import LINUX, Platform
from crosswind.system.cache import Cache, digest, file_digest

_DEB = b"!<arch>\n"
#: In order of preference: where both exist, `htcondor` is an empty package that needs `condor`.
_MAIN_NAMES = ("condor", "htcondor")


def choose(label: str, packages: Sequence[Package]) -> dict[Platform, list[Package]]:
    """For each platform, HTCondor's package and then those among `packages` that it needs.

    Its debug symbols come too, for backtraces. The rest, such as minicondor, stay out.
    """
    names = {package.name for package in packages}
    main = next((name for name in _MAIN_NAMES if name in names), None)
    if main is None:
        raise UsageError(
            f"{label}: not HTCondor: it holds {', '.join(sorted(names))}; "
            "give the package named condor, or the folder that has it"
        )
    chosen = {}
    for platform in LINUX:
        fitting = [each for each in packages if each.architecture in (platform.debian_arch, "all")]
        wanted = [each for each in fitting if each.name == main]
        for package in wanted:
            wanted += [p for p in fitting if p.provides & package.needs and p not in wanted]
        symbols = [(f"{each.name}-dbgsym", each.version) for each in wanted]
        wanted += [each for each in fitting if (each.name, each.version) in symbols]
        seen: dict[str, Package] = {}
        for package in wanted:
            if (first := seen.setdefault(package.name, package)) != package:
                raise UsageError(
                    f"{label}: both {first.path.name} and {package.path.name} are "
                    f"{package.name} for {platform}; keep one"
                )
        if wanted:
            chosen[platform] = wanted
    if not chosen:
        architectures = sorted({each.architecture for each in packages if each.name == main})
        raise foreign_architecture(label, " and ".join(architectures))
    return chosen


@dataclass(frozen=True)
class PackageSource:
    text: str
    paths: tuple[Path, ...]
    base: str | None = None

    def __str__(self) -> str:
        return self.text

    @functools.cached_property
    def _chosen(self) -> dict[Platform, list[Package]]:
        return choose(self.text, [read_package(path) for path in self.paths])

    def platforms(self) -> Sequence[Platform]:
        return list(self._chosen)

    def prepare(self, platform: Platform, cache: Cache, progress: Progress) -> Build:
        packages = self._chosen[platform]

        def install(root: Path, contents: Contents) -> Installed:
            install_packages(self.text, [p.path for p in packages], root, platform, progress)
            declared = re.match(r"(?:\d+:)?(\d+\.\d+\.\d+)", packages[0].version)
            return Installed("/" / contents.prefix, declared[1] if declared else "")

        # One package is known by its own checksum, which its maker can compare.
        sums = sorted(file_digest(package.path) for package in packages)
        sha256 = sums[0] if len(sums) == 1 else digest(*sums)
        archives = [each.files for each in packages]
        own = OwnBuild(self.text, platform, sha256, archives, install, self.base)
        return own.prepare(cache, progress)


def recognise(given: Given) -> PackageSource | None:
    if given.head.startswith(_DEB):
        return PackageSource(given.text, (given.path,), given.base)
    debs = tuple(each for each in given.entries if each.suffix.lower() == ".deb")
    for each in debs:
        check_name(given.text, each.name)
    return PackageSource(given.text, debs, given.base) if debs else None
