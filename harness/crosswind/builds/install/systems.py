"""The Debian systems that builds run on: with Debian's HTCondor, or bare for a user's own."""

import re
from pathlib import Path

from crosswind.builds.build import Build, Progress
from crosswind.builds.install.bootstrap import OPTIONS, bootstrap
from crosswind.builds.install.sandbox import check_inside
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.files import suggest
from crosswind.model.platforms import Platform
from crosswind.system import programs
from crosswind.system.cache import Cache, digest, file_digest

#: By the number in a `$CondorPlatform$`. Debian's testing suite has none.
RELEASES = {"12": "bookworm", "13": "trixie", "14": "forky", "": "forky"}
SUITES_WITH_HTCONDOR = ("trixie", "forky")
USE_AN_IMAGE = (
    "install it in a container image and give --build image:NAME (see docs/containers.md)"
)

#: What Crosswind itself runs on a host, beyond Debian's essential set.
_HOST_PACKAGES = ("procps", "iproute2")
_KEEP_PACKAGE = (
    "--skip=essential/unlink",
    '--customize-hook=cp "$1"/var/cache/apt/archives/condor_*.deb "$1"/../condor.deb',
)
#: Debian 12 has no condor package whose dependencies would bring these.
_BOOKWORM_PACKAGES = (
    *("adduser", "python3", "perl", "libcurl4", "libdbus-1-3", "libexpat1", "libgomp1"),
    *("libgssapi-krb5-2", "libmunge2", "libpcre2-8-0", "libscitokens0", "libsqlite3-0"),
    *("libssl3", "libstdc++6", "libuuid1", "libvomsapi1v5"),
)


def parse_base(text: str) -> str:
    """The suite that `--base` names."""
    choices = {f"debian:{suite}": suite for suite in RELEASES.values()}
    name = text.lower().removeprefix("debian:")
    if name and (suite := RELEASES.get(name, name)) in choices.values():
        return suite
    raise UsageError(f"--base: unknown system {text!r}; {suggest(text, choices)}")


def suite_for(label: str, stamp: str) -> str:
    """Stamps read `X86_64-Debian_13`, or `x86_64_Debian12` from upstream's build farm."""
    if not stamp:
        raise UsageError(f"{label}: cannot tell which system it was built for; name it with --base")
    release = re.search(r"[-_]Debian_?(\d*)", stamp, re.IGNORECASE)
    if release and release[1] in RELEASES:
        return RELEASES[release[1]]
    raise UsageError(f"{label}: built for {stamp}, not for Debian 12, 13 or 14; {USE_AN_IMAGE}")


def with_debians_htcondor(
    suite: str, platform: Platform, cache: Cache, progress: Progress
) -> Build:
    label = f"debian:{suite}"
    options = [f"--include={','.join(('condor', *_HOST_PACKAGES))}", *_KEEP_PACKAGE]

    def make(folder: Path) -> dict[str, str]:
        bootstrap(suite, platform, folder / "root", options, progress)
        status = folder / "root/var/lib/dpkg/status"
        return {
            "version": _condor_version(status.read_text(encoding="utf-8")),
            "sha256": file_digest(folder / "condor.deb"),
            "packages": file_digest(status),
        }

    entry = cache.get(
        f"debian-{suite}-{platform.debian_arch}-{digest(*OPTIONS, *options)[:8]}",
        make,
        needs=["root/usr/sbin/condor_master", "root/usr/bin/bash"],
        on_wait=lambda: progress(f"{label} {platform.debian_arch}: another process builds it"),
    )
    version, sha256 = entry.facts["version"], entry.facts["sha256"]
    return Build(label, platform, version, sha256, entry.folder / "root")


def system_root(suite: str, platform: Platform, cache: Cache, progress: Progress) -> Path:
    """A cached root with the libraries that HTCondor usually needs."""
    if suite in SUITES_WITH_HTCONDOR:
        return with_debians_htcondor(suite, platform, cache, progress).root
    include = f"--include={','.join((*_BOOKWORM_PACKAGES, *_HOST_PACKAGES))}"

    def make(folder: Path) -> dict[str, str]:
        bootstrap(suite, platform, folder / "root", [include], progress)
        return {"packages": file_digest(folder / "root/var/lib/dpkg/status")}

    recipe = f"system-{suite}-{platform.debian_arch}-{digest(include)[:8]}"
    return cache.get(recipe, make, needs=["root/usr/bin/bash"]).folder / "root"


def copy_without_htcondor(system: Path, root: Path) -> None:
    """With Debian's HTCondor gone, nothing of it can stand in for a part that the build lacks."""
    copy = ["cp", "-a", "--reflink=auto", str(system), str(root)]
    programs.run_to_completion(copy, "copying the base system")
    check_inside(root, "removing Debian's HTCondor", "dpkg --purge --force-depends condor")


def _condor_version(dpkg_status: str) -> str:
    stanza = r"^Package: condor\n(?:.+\n)*?Version: (?:\d+:)?(\d+(?:\.\d+)+)"
    if found := re.search(stanza, dpkg_status, re.MULTILINE):
        return found[1]
    raise HarnessError("the new root does not list the package condor as installed")
