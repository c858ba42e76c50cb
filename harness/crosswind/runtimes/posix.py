"""The POSIX dialect: the host interface in terms of one operation, running an argv."""

import errno
import ipaddress
import math
import re
import time
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from crosswind.model.errors import DeadlineExceeded, HarnessError
from crosswind.runtimes.addresses import Family, family_of
from crosswind.runtimes.host import DEADLINE, Completed, Dialled, Host, Process, Signal, Socket

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#: How long after a command's deadline its transport is given up as well.
GRACE = 15.0

_NOT_THERE = 44
_TICKS_PER_SECOND = 100
#: PF_EXITING, which zombies have too, and PF_KTHREAD.
_NOT_A_PROGRAM = 0x4 | 0x200000
# In the middle of an exec a process has no command line, so its short name stands in.
_LIST_PROCESSES = r"""
cd /proc
for p in [0-9]*; do
    { read -r stat <"$p/stat" && mapfile -d '' argv <"$p/cmdline"; } 2>/dev/null || continue
    name=${stat#*(}
    line="${argv[*]}"
    line=${line:-${name%) *}}
    [ "$p" = $$ ] || [ "$p" = $PPID ] || printf '%s %s\t%s\n' "$p" "${stat##*) }" "${line//$'\n'/ }"
done
"""
# Only the tenths of a second that the caller spends asleep count towards silence. On a busy host
# it may wait for the CPU for longer than it is meant to wait for an answer.
_DIAL = r"""
exec 4< <(exec 3<>"/dev/tcp/$0/$1" && echo Connected >&2)
left=$2
while read -r -t 0.1 -u 4; (($? > 128)); do
    read -r _ _ state _ <"/proc/$!/stat" || continue
    [ "$state" != S ] || ((--left > 0)) || { kill -s KILL $!; echo No answer >&2; break; }
done
wait $!
"""
_ANSWERS: dict[str, Dialled] = {
    "Connected": "connected",
    "Connection refused": "refused",
    "No route to host": "unreachable",
    "Network is unreachable": "unreachable",
    "No answer": "silent",
}
_DATABASES = {"ipv4": "ahostsv4", "ipv6": "ahostsv6"}


class PosixHost(Host):
    @abstractmethod
    def execute(self, argv: Sequence[str], stdin: bytes, limit: float) -> tuple[int, bytes, bytes]:
        """The transport: status, stdout and stderr of an argv. Past `limit`, `HarnessError`."""

    def run(
        self,
        argv: Sequence[str],
        *,
        deadline: float = DEADLINE,
        user: str | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
    ) -> Completed:
        status, out, err = self._bounded(argv, b"", deadline, self._prefix(user, env, cwd))
        return Completed(argv, status, out.decode(errors="replace"), err.decode(errors="replace"))

    def _prefix(
        self, user: str | None = None, env: Mapping[str, str] | None = None, cwd: str | None = None
    ) -> list[str]:
        variables = {"PATH": PATH, "LC_ALL": "C.UTF-8", "TZ": "UTC", **(env or {})}
        become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"] if user else []
        return ["env", "-i", "-C", cwd or "/", *map("=".join, variables.items()), *become]

    def _bounded(
        self, argv: Sequence[str], stdin: bytes, deadline: float, prefix: Sequence[str]
    ) -> tuple[int, bytes, bytes]:
        # The host enforces the deadline itself: no transport can kill what it started there.
        started = time.monotonic()
        limited = ["timeout", "-s", "KILL", f"{deadline:g}", *prefix, *argv]
        status, out, err = self.execute(limited, stdin, deadline + GRACE)
        if status != 0 and time.monotonic() - started >= deadline:
            raise DeadlineExceeded(f"{self.name}: {argv[0]} did not finish in {deadline:g} s")
        return status, out, err

    def _script(self, script: str, *arguments: str, stdin: bytes = b"") -> bytes:
        """Runs bash text. A script exits with `_NOT_THERE` when its first argument is missing."""
        argv = ["bash", "-c", script, "bash", *arguments]
        return self._output(*self._bounded(argv, stdin, DEADLINE, self._prefix()), *arguments[:1])

    def _file_script(self, script: str, path: str, *arguments: str, stdin: bytes = b"") -> bytes:
        """One that only works on the file `$1`, in words that any sh knows."""
        return self._script(script, path, *arguments, stdin=stdin)

    def _output(self, status: int, out: bytes, err: bytes, subject: str = "") -> bytes:
        if status == _NOT_THERE:
            raise FileNotFoundError(f"{self.name}: no {subject}")
        if status != 0 and b"No space left on device" in err:
            raise OSError(errno.ENOSPC, f"{self.name}: No space left on device", subject)
        if status != 0:
            raise HarnessError(f"{self.name}: exit {status}: {err.decode(errors='replace')}")
        return out

    def spawn(self, argv: Sequence[str], *, output: str, env: Mapping[str, str]) -> int:
        # Job control keeps bash from starting the program with SIGINT and SIGQUIT ignored.
        script = 'set -m; "$@" </dev/null >>"$0" 2>&1 & echo $!'
        detached = ["setsid", "bash", "-c", script, output, *self._prefix(env=env), *argv]
        return int(self._output(*self._bounded(detached, b"", DEADLINE, self._prefix())))

    def read(self, path: str, offset: int = 0) -> bytes:
        # Daemons make and remove files at any moment, so only the failure itself can say why.
        script = f"""{{ said=$(tail -c "+$2" "$1" 2>&1 >&3) && exit; }} 3>&1
            case $said in *'No such file or directory'*) exit {_NOT_THERE}; esac
            echo "$said" >&2; exit 1"""
        return self._file_script(script, path, str(offset + 1))

    def write(self, path: str, data: bytes, mode: int = 0o644) -> None:
        # The mode comes first, so that whoever sees the content may also read it.
        script = 'umask 077; { chmod "$2" "$1" && cat; } >"$1"'
        self._file_script(script, path, f"{mode:o}", stdin=data)

    def list_folder(self, path: str) -> list[str]:
        names = self._file_script(f'[ -d "$1" ] || exit {_NOT_THERE}; ls -A "$1"', path)
        return sorted(names.decode(errors="replace").splitlines())

    def make_folders(self, *paths: str, mode: int = 0o755, owner: str | None = None) -> None:
        ownership = ["-o", owner, "-g", owner] if owner else []
        self.check("install", "-d", "-m", f"{mode:o}", *ownership, *paths)

    def remove(self, path: str) -> None:
        self.check("rm", "-rf", "--", path)

    def processes(self) -> list[Process]:
        found = []
        for stat, command in self._process_table():
            pid, state, parent, *rest = stat.split()
            if command.strip() and not int(rest[4]) & _NOT_A_PROGRAM:
                name = PurePosixPath(command.split()[0]).name
                cpu = (int(rest[9]) + int(rest[10])) / _TICKS_PER_SECOND
                found.append(Process(int(pid), int(parent), name, command, cpu, state == "T"))
        return sorted(found, key=lambda process: process.pid)

    def _process_table(self) -> list[tuple[str, str]]:
        """Each process's `stat` without its name, and its command line."""
        lines = self._script(_LIST_PROCESSES).decode(errors="replace").split("\n")[:-1]
        return [line.partition("\t")[::2] for line in lines]

    def signal(self, pid: int, signal: Signal) -> None:
        if pid <= 1:
            raise HarnessError(f"{self.name}: {pid} is not a process to signal")
        try:
            self._script(f'kill -s "$2" "$1" || exit {_NOT_THERE}', str(pid), signal)
        except FileNotFoundError:
            raise ProcessLookupError(f"{self.name}: no process {pid}") from None

    def sockets(self) -> list[Socket]:
        found = []
        for line in self.check("ss", "-Hlntu").splitlines():
            protocol, _, _, _, local, *_ = line.split()
            address, _, port = local.rpartition(":")
            found.append(Socket(protocol, re.sub(r"[][]", "", address), int(port)))
        return found

    def dial(self, address: str, port: int, seconds: float = 2) -> Dialled:
        tenths = math.ceil(seconds * 10)
        argv = ["bash", "-c", _DIAL, address, str(port), str(tenths)]
        done = self.run(argv, deadline=seconds + DEADLINE)
        for words, answer in _ANSWERS.items():
            if words in done.stderr:
                return answer
        raise HarnessError(f"{self.name}: {done}")

    def resolve(self, name_or_address: str, family: Family | None = None) -> str | None:
        try:
            ipaddress.ip_address(name_or_address)
            database, column = "hosts", 1
        except ValueError:
            database, column = _DATABASES[family or family_of(self.address)], 0
        words = self.run(["getent", database, name_or_address]).stdout.split()
        # For a name without an AAAA record, getent makes an IPv6 address of the IPv4 one.
        return words[column] if words and not words[column].startswith("::ffff:") else None
