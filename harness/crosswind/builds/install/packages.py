"""Installs Debian packages into a root, with whatever they need from Debian."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from crosswind.builds.build import Progress
from crosswind.builds.install.bootstrap import KEYRING
from crosswind.builds.install.sandbox import run_inside
from crosswind.model.errors import HarnessError, UsageError
from crosswind.model.platforms import Platform
from crosswind.system import programs

_INBOX = "var/tmp/crosswind-packages"
# apt has checked the dependencies. Unpacking everything first spares working out their order.
_INSTALL = f"""
dpkg --unpack --force-depends --auto-deconfigure /{_INBOX}/*.deb
dpkg --configure --pending --force-confnew
rm -r /{_INBOX}
"""


def install_packages(
    label: str, packages: Sequence[Path], root: Path, platform: Platform, progress: Progress
) -> None:
    inbox = root / _INBOX
    inbox.mkdir()
    debs = [shutil.copyfile(path, inbox / f"{n}.deb") for n, path in enumerate(packages)]
    _fetch_dependencies(label, debs, root, platform, progress)
    if not (ran := run_inside(root, _INSTALL)).ok:
        raise UsageError(f"{label}: does not install ({ran.tail(6)}); fix the package")


def _fetch_dependencies(
    label: str, debs: Sequence[Path], root: Path, platform: Platform, progress: Progress
) -> None:
    """Downloads what `debs` need and `root` lacks into their folder, with this machine's apt."""
    work = root.parent / "apt"
    for folder in ("lists/partial", "archives/partial", "none"):
        (work / folder).mkdir(parents=True)
    settings = {
        "Dir": root,
        "Dir::State::status": root / "var/lib/dpkg/status",
        "Dir::State::lists": work / "lists",
        "Dir::Cache": work,
        "Dir::Etc::trusted": KEYRING,
        "Dir::Etc::trustedparts": work / "none",
        "APT::Architecture": platform.debian_arch,
        "APT::Architectures": platform.debian_arch,
        "APT::Install-Recommends": "false",
        "APT::Sandbox::User": "root",
        "Acquire::Languages": "none",
    }
    (work / "apt.conf").write_text("".join(f'{k} "{v}";\n' for k, v in settings.items()))

    def apt(*arguments: str) -> programs.Ended:
        env = programs.environment(APT_CONFIG=str(work / "apt.conf"), LC_ALL="C")
        argv = [programs.require("apt-get", "apt"), "--yes", *arguments]
        return programs.run(argv, env=env, stderr=programs.STDOUT)

    download = ("install", "--download-only", "--allow-downgrades", *map(str, debs))
    # With no index yet, this succeeds only if nothing is lacking, and so needs no network.
    if apt(*download).status != 0:
        progress(f"{label}: fetching its dependencies")
        if (done := apt("update", "--error-on=any")).status == 0:
            done = apt(*download)
        if unmet := re.findall(r"Depends: (.+?) but ", done.text):
            raise UsageError(
                f"{label}: needs {', '.join(dict.fromkeys(unmet))}, which the base system cannot "
                "supply; give a folder that has those packages too, or another --base"
            )
        if done.status != 0:
            raise HarnessError(f"{label}: fetching dependencies failed:\n{done.text[-1500:]}")
    for fetched in work.glob("archives/*.deb"):
        fetched.rename(debs[0].with_name(fetched.name))
    shutil.rmtree(work)
