"""A `.deb`, or a folder of them, as a source."""

import functools
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from email.parser import HeaderParser
from pathlib import Path

from crosswind.builds.build import Build, Progress
from crosswind.builds.install import systems
from crosswind.builds.install.own import Installed, OwnBuild
from crosswind.builds.install.sandbox import run_inside
from crosswind.builds.sources.archives import Archive
from crosswind.builds.sources.contents import Contents
from crosswind.builds.sources.elf import foreign_architecture
from crosswind.model.errors import UsageError
from crosswind.model.platforms import LINUX, Platform
from crosswind.system import programs
from crosswind.system.cache import Cache, digest, file_digest

#: In order of preference: where both exist, `htcondor` is an empty package that needs `condor`.
_MAIN_NAMES = ("condor", "htcondor")
_INBOX = "var/tmp/crosswind-packages"
# apt has checked the dependencies. Unpacking everything first spares working out their order.
_INSTALL = f"""
dpkg --unpack --force-depends --auto-deconfigure /{_INBOX}/*.deb
dpkg --configure --pending --force-confnew
rm -r /{_INBOX}
"""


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


def read_package(path: Path) -> Package:
    done = subprocess.run(
        [programs.require("dpkg-deb"), "--field", path.absolute()],
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    control = HeaderParser().parsestr(done.stdout)
    if done.returncode != 0 or "Package" not in control:
        said = (done.stderr.strip() or "it names no package").splitlines()[0]
        raise UsageError(
            f"{path}: truncated, damaged or not a Debian package ({said}); fetch or build it again"
        )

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


def choose(label: str, packages: Sequence[Package]) -> dict[Platform, list[Package]]:
    """For each platform, HTCondor's package and then those among `packages` that it needs.

    The rest, such as debug symbols and minicondor's configuration, stay out.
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
            inbox = root / _INBOX
            inbox.mkdir()
            debs = [shutil.copyfile(p.path, inbox / f"{n}.deb") for n, p in enumerate(packages)]
            systems.fetch_dependencies(self.text, debs, root, platform, progress)
            if not (ran := run_inside(root, _INSTALL)).ok:
                raise UsageError(f"{self.text}: does not install ({ran.tail(6)}); fix the package")
            declared = re.match(r"(?:\d+:)?(\d+\.\d+\.\d+)", packages[0].version)
            return Installed("/" / contents.prefix, declared[1] if declared else "")

        # One package is known by its own checksum, which its maker can compare.
        sums = sorted(file_digest(package.path) for package in packages)
        sha256 = sums[0] if len(sums) == 1 else digest(*sums)
        archives = [
            Archive(str(each.path), ("dpkg-deb", "--fsys-tarfile", str(each.path.absolute())))
            for each in packages
        ]
        own = OwnBuild(self.text, platform, sha256, archives, install, self.base)
        return own.prepare(cache, progress)
