"""A Linux host in namespaces of its own, on a machine that is reached over SSH.

The SSH server stays outside them. So HTCondor never sees the control channel, no fault can cut
it, and the machine's own routes, resolver, processes and HTCondor are out of the lab's reach.
"""

import secrets
import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath

from crosswind.model.errors import HarnessError
from crosswind.model.platforms import Platform
from crosswind.runtimes.host import Completed
from crosswind.runtimes.linux_host import LinuxHost
from crosswind.runtimes.posix import PATH
from crosswind.runtimes.ssh.transport import SshConnection
from crosswind.system.programs import require

#: Begins a host's boot script, and prints the machine's number for the host's PID 1.
SAY_PID = "read -r pid rest </proc/self/stat; echo $pid\n"

#: A machine that has only just booted is still busy.
_MACHINE_DEADLINE = 300
_GONE = "crosswind: the host is gone"
# The working folder pins the process, and the mark shows that it is still the host's. So a
# command for a dead host cannot land on whatever has its number now.
_ENTER = (
    'cd "/proc/$0" 2>/dev/null && for try in 1 2 3 4 5; do '
    # An exec, which PID 1 does just after a boot, cuts the reading short.
    "{{ read -r marks <environ; }} 2>/dev/null; "
    'case "$marks" in *{mark}*) break;; esac; sleep 0.3; done; '
    'case "$marks" in *{mark}*) ;; *) echo "{gone}" >&2; exit 125;; esac; '
    'exec nsenter -nns/net -mns/mnt -uns/uts -ins/ipc -pns/pid -rroot -wroot -- "$@"'
)


def as_root(user: str, argv: Sequence[str]) -> str:
    """A command line for the account's shell."""
    return shlex.join([*([] if user == "root" else ["sudo", "-n"]), *argv])


class SshHost(LinuxHost):
    def __init__(self, name: str, ssh: SshConnection) -> None:
        self.name = name
        self.ssh = ssh
        #: Has to be in the environment of the host's PID 1, which must hold no line break.
        self.mark = f"CROSSWIND_HOST={secrets.token_hex(8)}"
        #: The machine's number for that process.
        self.pid: int | None = None
        #: What a command is run through once it is inside.
        self.wrapper: list[str] = []

    def _inside(self, argv: Sequence[str]) -> str:
        if self.pid is None:
            raise HarnessError(f"{self.name} is not running")
        enter = _ENTER.format(mark=self.mark, gone=_GONE)
        inside = ["/usr/bin/env", f"PATH={PATH}", *self.wrapper, *argv]
        return as_root(self.ssh.account.user, ["sh", "-c", enter, str(self.pid), *inside])

    def execute(self, argv: Sequence[str], stdin: bytes, limit: float) -> tuple[int, bytes, bytes]:
        # SSH has no status for a command that a signal ended. A shell that outlives it has.
        line = f"{self._inside(argv)}; exit $?"
        status, out, err = self.ssh.execute(line, stdin, limit, what=_program(argv))
        if status != 0 and err.startswith((_GONE.encode(), b"nsenter:", b"sudo:")):
            said = err.decode(errors="replace").removeprefix("crosswind: ").strip()
            raise HarnessError(f"{self.name}: {said}")
        return status, out, err

    def on_machine(self, script: str, *arguments: str, what: str) -> str:
        """Runs sh text as root outside the host, where it has to succeed."""
        line = as_root(self.ssh.account.user, ["sh", "-ec", script, "sh", *arguments])
        status, out, err = self.ssh.execute(line, limit=_MACHINE_DEADLINE, what=what)
        done = Completed([what], status, out.decode(errors="replace"), err.decode(errors="replace"))
        if status != 0:
            raise HarnessError(f"{self.name}: {done}")
        return done.stdout

    def check_platform(self, found: str, platform: Platform) -> None:
        """`found` is what `uname -m` says on the host."""
        if found != platform.machine:
            raise HarnessError(
                f"{self.name}: the machine is {found}, not {platform}; "
                "correct its `platform` in the site file"
            )

    def ssh_client(self) -> list[str]:
        """An argv that logs in to the machine with OpenSSH."""
        return [require("ssh", "openssh-client"), *self.ssh.client_options()]

    def shell_command(self) -> list[str]:
        client = self.ssh_client()
        # ssh joins its arguments for a shell, so those that get appended need quoting.
        script = f'[ -t 0 ] && tty=-t; exec {shlex.join(client)} $tty "$0" "${{@@Q}}"'
        return ["bash", "-c", script, self._inside([])]


def _program(argv: Sequence[str]) -> str:
    """The name of what an argv runs, for errors. Its arguments may hold a secret."""
    rest = argv[argv.index("-C") + 2 :] if "-C" in argv else argv
    words = (w for w in rest if "=" not in w and not w.startswith("-") and w != "setpriv")
    return PurePosixPath(next(words, "a command")).name
