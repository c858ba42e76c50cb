"""Lets an ordinary user build a root, by standing for root in a user namespace.

Every file of such a root ends up as the user's own, so that the user can read and remove it.
Containers do not mind. The namespace runtime has no use for it, since it holds no devices.
"""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from crosswind.model.errors import Unavailable
from crosswind.system import programs

_MAPPING = ("--map-root-user", "--map-auto")

_STAND_IN = """
root=$0
# A root that is already there gets the few devices that installing a package takes.
lent=$([ ! -d "$root/dev" ] || echo null zero urandom)
for device in $lent; do
    touch "$root/dev/$device" && mount -n --bind /dev/$device "$root/dev/$device" || exit
done
"$@"
status=$?
for device in $lent; do umount -n "$root/dev/$device"; done
find "$root" -path "$root/proc" -prune -o ! \\( -uid 0 -gid 0 \\) -exec chown -h 0:0 {} + || exit
exit $status
"""


def check_privilege(purpose: str) -> None:
    """Raises `Unavailable` unless this user is root or can stand for root."""
    trial = [programs.require("unshare"), "--mount", "--pid", "--fork", "--mount-proc"]
    remedy = "inside a container, start it with --privileged"
    if os.geteuid() != 0:
        programs.require("newuidmap", "uidmap")
        trial += _MAPPING
        remedy = "get a range in /etc/subuid and /etc/subgid, or run this command with sudo"
    done = subprocess.run([*trial, "true"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        said = " ".join(done.stderr.split())
        raise Unavailable(f"{purpose} needs namespaces ({said}); {remedy}")


def as_root(root: Path, namespaces: Sequence[str]) -> list[str]:
    """An argv prefix for work on `root`. `namespaces` are unshare's options, with `--mount`."""
    unshare = [programs.require("unshare"), *namespaces]
    if os.geteuid() == 0:
        return unshare
    return [*unshare, *_MAPPING, "sh", "-c", _STAND_IN, str(root)]


def remove_tree(folder: Path) -> None:
    """An interrupted build leaves files of the namespace's other users."""
    shutil.rmtree(folder, ignore_errors=True)
    if os.geteuid() != 0 and folder.exists() and (unshare := shutil.which("unshare")):
        argv = [unshare, *_MAPPING, "rm", "-rf", "--", str(folder)]
        subprocess.run(argv, capture_output=True, check=False)
