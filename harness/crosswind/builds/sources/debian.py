"""`debian:SUITE`: a root filesystem with Debian's `condor` package, made by mmdebstrap."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crosswind.builds.build import Build, Progress
from crosswind.builds.install.in_container import bootstrap_in_container
from crosswind.model.errors import HarnessError, Unavailable
from crosswind.model.platforms import LINUX, Platform
from crosswind.system import programs, rootless
from crosswind.system.cache import Cache, digest, file_digest

SUITES = ("trixie", "forky")
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

#: What Crosswind itself runs on a host, beyond Debian's essential set.
HOST_PACKAGES = ("procps", "iproute2")

_OPTIONS = (
    "--mode=root",
    "--variant=essential",
    "--format=directory",
    f"--keyring={KEYRING}",
    # Snapshots and lagging mirrors are past their date. Signatures are still checked.
    '--aptopt=Acquire::Check-Valid-Until "false"',
    '--aptopt=Acquire::Retries "3"',
    "--dpkgopt=force-unsafe-io",
    *(f"--dpkgopt=path-exclude=/usr/share/{each}/*" for each in ("doc", "man", "locale")),
    # x86_64 kernels run i386 programs natively; the check would want another package.
    "--skip=check/qemu",
)
_KEEP_PACKAGE = (
    "--skip=essential/unlink",
    '--customize-hook=cp "$1"/var/cache/apt/archives/condor_*.deb "$1"/../condor.deb',
)


def check_tools() -> str:
    """The path of mmdebstrap. Raises `Unavailable` if it cannot work on this machine itself."""
    mmdebstrap = programs.require("mmdebstrap")
    if not KEYRING.exists():
        raise Unavailable(f"{KEYRING} is missing; `apt-get install debian-archive-keyring`")
    rootless.check_privilege("building a Debian root")
    return mmdebstrap


def bootstrap(
    suite: str, platform: Platform, root: Path, options: Sequence[str], progress: Progress
) -> None:
    """Makes a Debian root. `options` are further mmdebstrap options, such as `--include`."""
    label = f"debian:{suite} {platform.debian_arch}"
    progress(f"{label}: building; signatures are checked, the index's expiry date is waived")

    def relay(line: str) -> None:
        if re.match(r"I: (downloading|installing|success)", line):
            progress(f"{label}: {line[3:]}")

    arguments = [*_OPTIONS, f"--architectures={platform.debian_arch}", *options, suite]
    try:
        mmdebstrap = check_tools()
    except Unavailable as lack:
        bootstrap_in_container(arguments, root, str(lack), progress)
        return
    # In namespaces of its own, an interrupted build leaves no mount and no process.
    isolation = ["--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    argv = [*rootless.as_root(root, isolation), mmdebstrap, *arguments, str(root)]
    programs.run_to_completion(argv, f"building {label}", relay)


@dataclass(frozen=True)
class DebianSource:
    suite: str

    def __str__(self) -> str:
        return f"debian:{self.suite}"

    def platforms(self) -> Sequence[Platform]:
        return LINUX

    def prepare(self, platform: Platform, cache: Cache, progress: Progress) -> Build:
        options = [f"--include={','.join(('condor', *HOST_PACKAGES))}", *_KEEP_PACKAGE]

        def make(folder: Path) -> dict[str, str]:
            bootstrap(self.suite, platform, folder / "root", options, progress)
            status = folder / "root/var/lib/dpkg/status"
            return {
                "version": _condor_version(status.read_text(encoding="utf-8")),
                "sha256": file_digest(folder / "condor.deb"),
                "packages": file_digest(status),
            }

        entry = cache.get(
            f"debian-{self.suite}-{platform.debian_arch}-{digest(*_OPTIONS, *options)[:8]}",
            make,
            needs=["root/usr/sbin/condor_master", "root/usr/bin/bash"],
            on_wait=lambda: progress(f"{self} {platform.debian_arch}: another process builds it"),
        )
        version, sha256 = entry.facts["version"], entry.facts["sha256"]
        return Build(str(self), platform, version, sha256, entry.folder / "root")


def _condor_version(dpkg_status: str) -> str:
    stanza = r"^Package: condor\n(?:.+\n)*?Version: (?:\d+:)?(\d+(?:\.\d+)+)"
    if found := re.search(stanza, dpkg_status, re.MULTILINE):
        return found[1]
    raise HarnessError("the new root does not list the package condor as installed")
