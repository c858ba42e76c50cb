"""Makes a root from a user's own Linux build, and checks that what is in it runs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from crosswind.builds.build import Build, Progress
from crosswind.builds.formats.archives import Archive
from crosswind.builds.formats.contents import Contents, survey
from crosswind.builds.install import systems
from crosswind.builds.install.sandbox import check_inside, run_inside
from crosswind.model.errors import UsageError
from crosswind.model.platforms import Platform
from crosswind.system import rootless
from crosswind.system.cache import Cache, digest

RECIPE_PREFIX = "own-"
#: Raise it when a change here or in an installer makes cached roots wrong.
_RECIPE_VERSION = "1"

_ACCOUNT = "id condor || useradd --system --user-group --home-dir /var/lib/condor condor"


@dataclass(frozen=True)
class Installed:
    #: What the host calls the folder that the archive calls `Contents.prefix`.
    release_dir: PurePosixPath
    #: The version on the label, if there is one.
    declared: str = ""


@dataclass(frozen=True)
class OwnBuild:
    label: str
    platform: Platform
    sha256: str
    archives: Sequence[Archive]
    #: Puts HTCondor into a root.
    install: Callable[[Path, Contents], Installed]
    #: The Debian suite that the user chose, if any.
    base: str | None

    def prepare(self, cache: Cache, progress: Progress) -> Build:
        def make(folder: Path) -> dict[str, str]:
            progress(f"{self.label}: checking")
            contents = survey(self.label, self.archives)
            if contents.platform != self.platform:
                raise UsageError(
                    f"{self.label}: is labelled {self.platform}, but its binaries are for "
                    f"{contents.platform}; build it again"
                )
            suite = self.base or systems.suite_for(self.label, contents.stamp)
            rootless.check_privilege()
            system = systems.system_root(suite, self.platform, cache, progress)
            progress(f"{self.label}: installing on debian:{suite} {self.platform.debian_arch}")
            systems.copy_without_htcondor(system, folder / "root")
            facts = self._fill(folder / "root", contents, suite)
            return {**facts, "system": system.parent.name}

        identity = digest(_RECIPE_VERSION, self.sha256, self.base or "")[:24]
        entry = cache.get(
            f"{RECIPE_PREFIX}{self.platform.debian_arch}-{identity}",
            make,
            needs=["root/usr/bin/bash"],
            on_wait=lambda: progress(f"{self.label}: another process installs it"),
        )
        facts = entry.facts
        places = (facts["release_dir"], facts["libexec"], facts["lib"])
        root = entry.folder / "root"
        return Build(self.label, self.platform, facts["version"], self.sha256, root, *places)

    def _fill(self, root: Path, contents: Contents, suite: str) -> dict[str, str]:
        installed = self.install(root, contents)
        check_inside(root, "making the condor account", _ACCOUNT)
        home = installed.release_dir
        paths = {}
        for name, path in contents.programs.items():
            if not path.is_relative_to(contents.prefix):
                raise UsageError(
                    f"{self.label}: {path} is not below {contents.prefix}, where condor_master is; "
                    "keep the layout that HTCondor's build makes"
                )
            paths[name] = home / path.relative_to(contents.prefix)
        self._check_libraries(root, list(paths.values()), suite)
        nested = run_inside(root, 'test -d "$1"', str(home / "lib/condor")).ok
        return {
            "version": self._running_version(root, paths["condor_version"], installed.declared),
            "release_dir": str(home),
            "libexec": str(paths["condor_shared_port"].parent),
            "lib": str(home / ("lib/condor" if nested else "lib")),
        }

    def _check_libraries(self, root: Path, paths: Sequence[PurePosixPath], suite: str) -> None:
        """A program that is there but broken passes: showing that is the job of the suites."""
        script = 'for each; do test -e "$each" || echo "dangling: $each"; ldd "$each" || true; done'
        said = run_inside(root, script, *map(str, paths)).output
        if dangling := re.findall(r"^dangling: (.+)", said, re.MULTILINE):
            raise UsageError(
                f"{self.label}: {PurePosixPath(dangling[0]).name} is a link to a file outside the "
                "build; put the file itself there"
            )
        missing = re.findall(r"(\S+) => not found", said)
        missing += re.findall(r"version `(\S+)' not found", said)
        if missing:
            raise UsageError(
                f"{self.label}: missing libraries on debian:{suite}: "
                f"{', '.join(dict.fromkeys(missing))}; ship them with the build, choose another "
                f"--base, or {systems.USE_AN_IMAGE}"
            )
        if len(linked := set(re.findall(r"libcondor_utils_(\w+)\.so =>", said))) > 1:
            versions = " and ".join(sorted(each.replace("_", ".") for each in linked))
            raise UsageError(
                f"{self.label}: mixes programs of {versions}; install into an empty folder"
            )

    def _running_version(self, root: Path, program: PurePosixPath, declared: str) -> str:
        ran = run_inside(root, 'CONDOR_CONFIG=/dev/null timeout 60 "$1"', str(program))
        found = re.search(r"\$CondorVersion: (\d+\.\d+\.\d+)", ran.output)
        if not found:
            raise UsageError(
                f"{self.label}: its condor_version does not run ({ran.tail() or 'no output'}); "
                "check the build, or choose another --base"
            )
        if declared and declared != found[1]:
            raise UsageError(
                f"{self.label}: is labelled {declared}, but the HTCondor in it runs as {found[1]}; "
                "correct the label or the build"
            )
        return found[1]
