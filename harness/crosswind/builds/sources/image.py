"""`image:NAME`: a container image of the user's own, of any distribution, with HTCondor in it."""

import os
import re
import stat
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from crosswind.builds.build import Build, Progress
from crosswind.builds.sources.given import Given
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.platforms import LINUX_I686, LINUX_X86_64, Platform
from crosswind.system.cache import Cache
from crosswind.system.containers.engine import Engine, engine_errors
from crosswind.system.containers.running import finished_container, unpack

PREFIX = "image:"

_DEADLINE = 120
_RECIPE = "see docs/containers.md"
#: What Crosswind runs on a host, and the package that has it in Debian or in RPM distributions.
_NEEDS = {
    "bash": "bash",
    "tar": "tar",
    **dict.fromkeys(("env", "timeout", "install", "head", "tail", "stat", "od"), "coreutils"),
    **dict.fromkeys(("setpriv", "setsid", "setarch"), "util-linux"),
    **dict.fromkeys(("ip", "ss"), "iproute2 or iproute"),
    "getent": "libc-bin or glibc-common",
}
#: By the byte of the ELF header that gives the machine.
_PLATFORMS = {"62": LINUX_X86_64, "3": LINUX_I686}
_DEVICES = {"null": 3, "zero": 5, "full": 7, "random": 8, "urandom": 9}

_SURVEY = """
system=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
PATH=$PATH:$system
for each; do (PATH=$system; command -v "$each") >/dev/null || echo "lacks=$each"; done
id condor >/dev/null 2>&1 && echo account=yes
master=$(command -v condor_master) && master=$(readlink -f "$master") || exit 0
home=${master%/*/*}
echo "release_dir=$home"
echo "machine=$(($(od -An -tu1 -j18 -N1 "$master")))"
for each in sbin libexec lib/condor/libexec libexec/condor; do
    [ ! -e "$home/$each/condor_shared_port" ] || echo "libexec=$home/$each"
done
for each in lib lib/condor lib64/condor; do [ ! -d "$home/$each" ] || echo "lib=$home/$each"; done
echo "version=$(env -i CONDOR_CONFIG=/dev/null "$home/bin/condor_version" 2>&1 | head -n 1)"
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
        if os.geteuid() != 0:
            return build  # Only containers can run it, and they start from the image itself.

        def make(folder: Path) -> dict[str, str]:
            progress(f"{self}: copying its files")
            _export(build.image, folder / "root")
            return {"image": build.image}

        entry = cache.get(f"image-{build.sha256[:24]}", make, needs=["root/dev/null"])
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
            argv = ["sh", "-c", _SURVEY, "survey", *_NEEDS]
            try:
                with finished_container(
                    engine, "survey", image.id, argv, _DEADLINE, network_mode="none"
                ) as done:
                    output = done.output
            except HarnessError as error:
                if not re.search(r"executable file.* not found", str(error)):
                    raise
                raise UsageError(f"{self}: has no shell; install bash ({_RECIPE})") from None
        return read_survey(str(self), image.id, output)


def recognise(given: Given) -> ImageSource | None:
    return ImageSource(given.text.removeprefix(PREFIX)) if given.text.startswith(PREFIX) else None


def read_survey(label: str, image: str, output: str) -> Build:
    pairs = [line.partition("=")[::2] for line in output.splitlines()]
    facts = dict(pairs)
    if "release_dir" not in facts:
        raise UsageError(f"{label}: has no condor_master on its PATH; install HTCondor ({_RECIPE})")
    if lacking := [value for key, value in pairs if key == "lacks"]:
        packages = ", ".join(dict.fromkeys(_NEEDS[each] for each in lacking))
        raise UsageError(f"{label}: has no {', '.join(lacking)}; install {packages} ({_RECIPE})")
    if "account" not in facts:
        raise UsageError(f"{label}: has no account named condor; add `RUN useradd -r -U condor`")
    if facts["machine"] not in _PLATFORMS:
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
        platform=_PLATFORMS[facts["machine"]],
        version=version[1],
        sha256=image.removeprefix("sha256:"),
        root=Path(os.devnull),
        release_dir=facts["release_dir"],
        libexec=facts["libexec"],
        lib=facts["lib"],
        image=image,
    )


def _export(image: str, root: Path) -> None:
    """The image as a root for the runtimes that use no engine."""
    root.mkdir()
    with (
        closing(Engine()) as engine,
        finished_container(engine, "copy", image, ["true"], _DEADLINE, network_mode="none") as done,
        engine_errors("copying the image's files"),
    ):
        unpack(engine.client.api.export(done.id), root, "--anchored", "--exclude=dev")
    root.chmod(0o755)
    for folder in ("dev", "dev/shm", "proc", "sys"):
        (root / folder).mkdir(exist_ok=True)
    (root / "dev/shm").chmod(0o1777)
    (root / "dev/fd").symlink_to("/proc/self/fd")
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        (root / "dev" / name).symlink_to(f"fd/{number}")
    for name, minor in _DEVICES.items():
        os.mknod(root / "dev" / name, stat.S_IFCHR, os.makedev(1, minor))
        (root / "dev" / name).chmod(0o666)
