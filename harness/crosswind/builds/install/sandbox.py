"""Runs a shell script inside a root that is being built, away from this machine.

The script has no network, sees no process and no file but the root's, and cannot mount, make a
device or change a kernel setting. Whatever it starts ends with it.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import IO

from crosswind.model.errors import HarnessError
from crosswind.system import programs
from crosswind.system.guard import guard
from crosswind.system.rootless import as_root

DEADLINE = 600

_ENV = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "LC_ALL": "C",
    "DEBIAN_FRONTEND": "noninteractive",
}
_CAPABILITIES = "-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setfcap"
_ENTER = f"""{guard("mnt", "uts")}
set -e
root=$1
shift
# HTCondor's tools, which its package runs, wait long for a host name that does not resolve.
chroot "$root" hostname localhost
mount -n -t proc -o ro proc "$root/proc"
exec chroot "$root" setpriv --bounding-set={_CAPABILITIES} --inh-caps=-all sh -ec "$@"
"""


@dataclass(frozen=True)
class Ran:
    ok: bool
    output: str

    def tail(self, lines: int = 4) -> str:
        """The end of the output, on one line."""
        return " | ".join(" ".join(x.split()) for x in self.output.strip().splitlines()[-lines:])


def run_inside(root: Path, script: str, *arguments: str, stdin: IO[bytes] | None = None) -> Ran:
    namespaces = ("--mount", "--pid", "--net", "--ipc", "--uts", "--fork", "--kill-child")
    argv = [
        *("setpriv", "--pdeathsig", "KILL", *as_root(root, namespaces)),
        *("sh", "-c", _ENTER, "enter", str(root), script, "script", *arguments),
    ]
    try:
        done = programs.run(
            argv, stdin=stdin, deadline=DEADLINE, stderr=programs.STDOUT, env=_ENV, umask=0o022
        )
    except programs.Late as late:
        said = (late.output or b"").decode(errors="replace")
        return Ran(False, f"{said}\nstill running after {DEADLINE} s")
    return Ran(done.status == 0, done.text)


def check_inside(root: Path, what: str, script: str, *arguments: str) -> None:
    """For steps that only Crosswind can get wrong."""
    if not (ran := run_inside(root, script, *arguments)).ok:
        raise HarnessError(f"{what} failed: {ran.tail()}")
