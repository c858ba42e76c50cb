"""Lets an ordinary user stand for root, in a user namespace with the user's subordinate ids.

Crosswind itself stays outside, and starts there each program that needs the privilege. Every
file of a root that is built so ends up as the user's own, to be read and removed as any other.
"""

import contextlib
import functools
import os
import pwd
import shutil
from collections.abc import Sequence
from pathlib import Path

from crosswind.model.errors import Unavailable
from crosswind.system import programs

#: A Linux system numbers its accounts up to `nobody`, which is 65534.
_IDS = 65535
#: Each way in which a distribution turns user namespaces off: a sysctl, its value then, the cure.
_SWITCHES = (
    ("user.max_user_namespaces", "0", "15000"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
)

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


def first_subordinate_id(table: Path) -> str:
    """`table` is /etc/subuid or /etc/subgid, which name a user by name or by number."""
    user = pwd.getpwuid(os.geteuid())
    for line in table.read_text(errors="replace").splitlines() if table.exists() else ():
        match line.strip().split(":"):
            case [owner, first, count] if owner in (user.pw_name, str(user.pw_uid)):
                if count.isdecimal() and int(count) >= _IDS:
                    return first
    raise Unavailable(
        f"{table} gives {user.pw_name} no range of {_IDS + 1} ids; have root give you an unused "
        "one, as with `usermod --add-subuids 100000-165535 --add-subgids 100000-165535 "
        f"{user.pw_name}`"
    )


def _refusal(said: bytes) -> Unavailable:
    cures = [
        f"have root run `sysctl -w {name}={on}`"
        for name, off, on in _SWITCHES
        if programs.sysctl(name) == off
    ]
    remedy = " and ".join(cures) or "inside a container, start it with --privileged"
    return Unavailable(f"namespaces are not allowed here ({programs.one_line(said)}); {remedy}")


@functools.cache
def _user_namespace() -> str:
    """A path to one that lasts as long as this process. Only util-linux 2.38 could map it alone."""
    try:
        maps = [
            (programs.require(f"new{kind}map", "uidmap"), own, Path(f"/etc/sub{kind}"))
            for kind, own in (("uid", os.geteuid()), ("gid", os.getegid()))
        ]
        ranges = [(mapper, own, first_subordinate_id(table)) for mapper, own, table in maps]
    except KeyError:
        raise Unavailable(f"user {os.geteuid()} has no account; have root make one") from None
    argv, pipe = ["unshare", "--user", "sh", "-c", "echo; exec cat"], programs.PIPE
    with programs.start(argv, stdin=pipe, stdout=pipe, stderr=pipe) as holder:
        if not (holder.stdout and holder.stdout.readline()):
            raise _refusal(holder.communicate()[1])
        for mapper, own, first in ranges:
            done = programs.run([mapper, *map(str, (holder.pid, 0, own, 1, 1, first, _IDS))])
            if done.status != 0:
                raise _refusal(done.stderr)
        return f"/proc/{os.getpid()}/fd/{os.open(f'/proc/{holder.pid}/ns/user', os.O_RDONLY)}"


def nsenter(*options: str) -> list[str]:
    """An argv prefix that runs a program as root, or as the user's stand-in for root."""
    if os.geteuid() != 0:
        options = (f"--user={_user_namespace()}", *options)
    return [programs.require("nsenter"), *options] if options else []


def check_privilege() -> None:
    """Raises `Unavailable`, with the remedy, unless this user is root or can stand for root."""
    kinds = ("--mount", "--pid", "--net", "--uts", "--ipc", "--fork", "--mount-proc")
    if (done := programs.run([*nsenter(), "unshare", *kinds, "true"])).status != 0:
        raise _refusal(done.stderr)


def as_root(root: Path, namespaces: Sequence[str]) -> list[str]:
    """An argv prefix for work on `root`. `namespaces` are unshare's options, with `--mount`."""
    stand_in = ["sh", "-c", _STAND_IN, str(root)] if os.geteuid() != 0 else []
    return [*nsenter(), programs.require("unshare"), *namespaces, *stand_in]


def remove_tree(folder: Path) -> None:
    """An interrupted build leaves files of the namespace's other users."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        with contextlib.suppress(Unavailable):
            programs.run([*nsenter(), "rm", "-rf", "--", str(folder)])
