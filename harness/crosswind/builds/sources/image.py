"""`image:NAME`: a container image of the user's own, of any distribution, with HTCondor in it."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from crosswind.builds.build import Build, Progress
from crosswind.builds.install import toolbox
from crosswind.builds.sources.given import Given
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.platforms import LINUX_I686, LINUX_X86_64, Platform
from crosswind.system import programs
from crosswind.system.cache import Cache, digest
from crosswind.system.containers.engine import Engine, engine_errors
from crosswind.system.containers.running import finished_container, unpack

PREFIX = "image:"

_DEADLINE = 120
_RECIPE = "see docs/containers.md"
#: By the class in the ELF header.
_PLATFORMS = {"2": LINUX_X86_64, "1": LINUX_I686}

# It can do with the shell's own commands.
_SURVEY = r"""
PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
unset LD_LIBRARY_PATH
master=$(command -v condor_master) || exit 0
real=$(readlink -f "$master") && master=$real
cd -P "${master%/*}/.."
echo "release_dir=$PWD"
read -r header <"$master"
for class in 1 2; do case $header in ?ELF"$(printf "\\$class")"*) echo class=$class; esac; done
for each in sbin libexec lib/condor/libexec libexec/condor; do
    [ ! -e $each/condor_shared_port ] || echo "libexec=$PWD/$each"
done
for each in lib lib/condor lib64/condor; do [ ! -d $each ] || echo "lib=$PWD/$each"; done
CONDOR_CONFIG=/dev/null bin/condor_version 2>&1 | { read -r line; echo "version=$line"; }
"""


@dataclass(frozen=True)
class ImageSource:
    name: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.:/@-]*", self.name, re.ASCII) or ".." in self.name:
            raise UsageError(f"--build: {str(self)!r} names no image; write {PREFIX}NAME[:TAG]")

    def __str__(self) -> str:
        return f"{PREFIX}{self.name}"

    def platforms(self) -> Sequence[Platform]:
        return [self._surveyed.platform]

    def prepare(self, platform: Platform, cache: Cache, progress: Progress) -> Build:
        build = self._surveyed
        tools = toolbox.prepare_toolbox(platform, cache, progress)

        def make(folder: Path) -> dict[str, str]:
            progress(f"{self}: copying its files")
            _export(build.sha256, folder / "root")
            toolbox.add_toolbox(tools, folder / "root")
            return {"image": build.sha256}

        recipe = f"image-{digest(build.sha256, tools.parent.name)[:24]}"
        entry = cache.get(recipe, make, needs=[f"root/{toolbox.FOLDER}/bin/bash"])
        return replace(build, root=entry.folder / "root")

    @cached_property
    def _surveyed(self) -> Build:
        """By the image's id from here on, so that a tag that moves cannot change a run."""
        with closing(Engine()) as engine:
            if (image := engine.find_image(self.name)) is None:
                raise UsageError(
                    f"{self}: {engine.description} has no such image; build it or pull it first"
                )
            if (architecture := image.attrs["Architecture"]) not in ("amd64", "386"):
                raise UsageError(f"{self}: is for {architecture}; give an amd64 or 386 image")
            argv = ["sh", "-c", _SURVEY]
            try:
                with finished_container(
                    engine, "survey", image.id, argv, _DEADLINE, network_mode="none"
                ) as done:
                    output = done.output
            except HarnessError as error:
                if not re.search(r"executable file.* not found", str(error)):
                    raise
                raise UsageError(f"{self}: has no shell; install one as sh ({_RECIPE})") from None
        return read_survey(str(self), image.id, output)


def recognise(given: Given) -> ImageSource | None:
    return ImageSource(given.text.removeprefix(PREFIX)) if given.text.startswith(PREFIX) else None


def read_survey(label: str, image: str, output: str) -> Build:
    facts = dict(line.partition("=")[::2] for line in output.splitlines())
    if "release_dir" not in facts:
        raise UsageError(f"{label}: has no condor_master on its PATH; install HTCondor ({_RECIPE})")
    if "class" not in facts:
        raise UsageError(f"{label}: its condor_master is no x86_64 or i686 binary; install one")
    if "libexec" not in facts or "lib" not in facts:
        raise UsageError(
            f"{label}: {facts['release_dir']} has no lib folder or no condor_shared_port; "
            "install the whole of HTCondor"
        )
    if not (version := re.match(r"\$CondorVersion: (\d+\.\d+\.\d+)", facts["version"])):
        said = facts["version"] or "no output"
        raise UsageError(f"{label}: its condor_version does not run ({said}); check the image")
    return Build(
        source=label,
        platform=_PLATFORMS[facts["class"]],
        version=version[1],
        sha256=image.removeprefix("sha256:"),
        root=Path(os.devnull),
        release_dir=facts["release_dir"],
        libexec=facts["libexec"],
        lib=facts["lib"],
    )


def _export(image: str, root: Path) -> None:
    root.mkdir()
    left_out = [f"--exclude={name}" for name in ("dev", "proc", "sys", toolbox.FOLDER)]
    with (
        closing(Engine()) as engine,
        finished_container(engine, "copy", image, ["sh"], _DEADLINE, network_mode="none") as done,
        engine_errors("copying the image's files"),
    ):
        unpack(engine.client.api.export(done.id), root, "--anchored", *left_out)
    root.chmod(0o755)
    if os.geteuid() != 0:
        # RPM distributions have files and folders that only root can read or add to.
        programs.run_to_completion(["chmod", "-R", "u+rwX", str(root)], "copying the image's files")
