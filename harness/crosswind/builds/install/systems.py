"""The Debian system under a user's own build: which one it needs, and a copy to install into."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from crosswind.builds.build import Progress
from crosswind.builds.install.sandbox import check_inside
from crosswind.builds.sources import debian
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.files import suggest
from crosswind.model.platforms import Platform
from crosswind.system import programs
from crosswind.system.cache import Cache, digest, file_digest

#: By the number in a `$CondorPlatform$`. Debian's testing suite has none.
RELEASES = {"12": "bookworm", "13": "trixie", "14": "forky", "": "forky"}
USE_AN_IMAGE = (
    "install it in a container image and give --build image:NAME (see docs/containers.md)"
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


def system_root(suite: str, platform: Platform, cache: Cache, progress: Progress) -> Path:
    """A cached root with the libraries that HTCondor usually needs."""
    if suite in debian.SUITES:
        return debian.DebianSource(suite).prepare(platform, cache, progress).root
    include = f"--include={','.join((*_BOOKWORM_PACKAGES, *debian.HOST_PACKAGES))}"

    def make(folder: Path) -> dict[str, str]:
        debian.bootstrap(suite, platform, folder / "root", [include], progress)
        return {"packages": file_digest(folder / "root/var/lib/dpkg/status")}

    recipe = f"system-{suite}-{platform.debian_arch}-{digest(include)[:8]}"
    return cache.get(recipe, make, needs=["root/usr/bin/bash"]).folder / "root"


def copy_without_htcondor(system: Path, root: Path) -> None:
    """With Debian's HTCondor gone, nothing of it can stand in for a part that the build lacks."""
    copy = [programs.require("cp", "coreutils"), "-a", "--reflink=auto", str(system), str(root)]
    programs.run_to_completion(copy, "copying the base system")
    check_inside(root, "removing Debian's HTCondor", "dpkg --purge --force-depends condor")


def fetch_dependencies(
    label: str, debs: Sequence[Path], root: Path, platform: Platform, progress: Progress
) -> list[Path]:
    """Downloads what `debs` need and `root` lacks, with this machine's apt. Installs nothing."""
    work = root.parent / "apt"
    for folder in ("lists/partial", "archives/partial", "none"):
        (work / folder).mkdir(parents=True)
    settings = {
        "Dir": root,
        "Dir::State::status": root / "var/lib/dpkg/status",
        "Dir::State::lists": work / "lists",
        "Dir::Cache": work,
        "Dir::Etc::trusted": debian.KEYRING,
        "Dir::Etc::trustedparts": work / "none",
        "APT::Architecture": platform.debian_arch,
        "APT::Architectures": platform.debian_arch,
        "APT::Install-Recommends": "false",
        "APT::Sandbox::User": "root",
        "Acquire::Languages": "none",
    }
    (work / "apt.conf").write_text("".join(f'{k} "{v}";\n' for k, v in settings.items()))

    def apt(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [programs.require("apt-get", "apt"), "--yes", *arguments],
            env=programs.environment(APT_CONFIG=str(work / "apt.conf"), LC_ALL="C"),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )

    download = ("install", "--download-only", "--allow-downgrades", *map(str, debs))
    # With no index yet, this succeeds only if nothing is lacking, and so needs no network.
    if apt(*download).returncode != 0:
        progress(f"{label}: fetching its dependencies")
        if (done := apt("update", "--error-on=any")).returncode == 0:
            done = apt(*download)
        if unmet := re.findall(r"Depends: (.+?) but ", done.stdout):
            raise UsageError(
                f"{label}: needs {', '.join(dict.fromkeys(unmet))}, which the base system cannot "
                "supply; give a folder that has those packages too, or another --base"
            )
        if done.returncode != 0:
            raise HarnessError(f"{label}: fetching dependencies failed:\n{done.stdout[-1500:]}")
    fetched = [each.rename(debs[0].with_name(each.name)) for each in work.glob("archives/*.deb")]
    shutil.rmtree(work)
    return sorted(fetched)
