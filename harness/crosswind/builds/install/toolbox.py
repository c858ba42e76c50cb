"""The programs that Crosswind runs on a host, for a root that need not have any of them.

They are Debian's, linked to a loader and libraries of their own, so they run on any distribution
and leave HTCondor with the distribution's libraries.
"""

import os
import shlex
import shutil
from pathlib import Path

from crosswind.builds.build import Progress
from crosswind.builds.install.bootstrap import bootstrap
from crosswind.model.platforms import Platform
from crosswind.system.cache import Cache, digest, file_digest
from crosswind.system.rootless import remove_tree

FOLDER = ".crosswind"

_PROGRAMS = "bash tar hostname getent ip ss logger setarch setpriv setsid"
_GATHER = rf"""
mkdir -p /{FOLDER}/bin /{FOLDER}/lib
cd /{FOLDER}
cp -L $(dpkg -L coreutils | grep bin/) $(which {_PROGRAMS}) bin
cp -Ln $(ldd bin/* | grep -o '/[^ ]*\.so[^ ]*' | sort -u) lib
patchelf --set-interpreter /{FOLDER}/lib/ld-linux* --force-rpath --set-rpath /{FOLDER}/lib bin/*
"""
_OPTIONS = (
    "--include=iproute2,patchelf",
    f'--customize-hook=chroot "$1" sh -ec {shlex.quote(_GATHER)}',
)
#: The first comes first on a host's PATH. Scripts and jobs name programs in the other two.
_ON_PATH = ("usr/local/sbin", "usr/bin", "bin")
_FOLDERS = {
    **dict.fromkeys(("usr", "usr/local", *_ON_PATH, "var", "run", "proc", "sys", "dev"), 0o755),
    **dict.fromkeys(("tmp", "var/tmp", "dev/shm"), 0o1777),
}


def prepare_toolbox(platform: Platform, cache: Cache, progress: Progress) -> Path:
    def make(folder: Path) -> dict[str, str]:
        bootstrap("trixie", platform, folder / "root", _OPTIONS, progress)
        (folder / "root" / FOLDER).rename(folder / FOLDER)
        packages = file_digest(folder / "root/var/lib/dpkg/status")
        remove_tree(folder / "root")
        return {"packages": packages}

    recipe = f"toolbox-{platform.debian_arch}-{digest(*_OPTIONS)[:8]}"
    return cache.get(recipe, make, needs=[f"{FOLDER}/bin/bash"]).folder / FOLDER


def add_toolbox(toolbox: Path, root: Path) -> None:
    """It adds folders and links, and replaces nothing. `root` has no `FOLDER` yet."""
    shutil.copytree(toolbox, root / FOLDER)
    for name, mode in _FOLDERS.items():
        folder = root / name
        # From out here, a root's absolute link leads to this machine's folder.
        if not folder.resolve().is_relative_to(root.resolve()):
            continue
        if not os.path.lexists(folder):
            folder.mkdir()
            folder.chmod(mode)
        for tool in toolbox.glob("bin/*") if name in _ON_PATH else ():
            if not os.path.lexists(folder / tool.name):
                (folder / tool.name).symlink_to(f"/{FOLDER}/bin/{tool.name}")
