"""Finds and runs programs on this machine. No other module starts a process here."""

import os
import shutil
import subprocess
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from crosswind.model.errors import HarnessError, Unavailable

#: What `start` returns, and the words that go with it.
Running = subprocess.Popen[bytes]
PIPE, STDOUT, DEVNULL = subprocess.PIPE, subprocess.STDOUT, subprocess.DEVNULL
#: Raised at a deadline. From `run`, the program has been killed and `output` has what it printed.
Late = subprocess.TimeoutExpired

#: The Debian package of each program whose name is not the package's.
PACKAGES = {
    "unshare": "util-linux",
    "nsenter": "util-linux",
    "setarch": "util-linux",
    "setpriv": "util-linux",
    "pivot_root": "util-linux",
    "ip": "iproute2",
    "nft": "nftables",
    "dnsmasq": "dnsmasq-base",
    "dpkg-deb": "dpkg",
    "xz": "xz-utils",
    "addr2line": "binutils",
    "nm": "binutils",
}


def search_path() -> str:
    """An ordinary user's PATH, which sudo may keep, lacks the system folders."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])


def environment(**changes: str) -> dict[str, str]:
    return {**os.environ, "PATH": search_path(), **changes}


def is_installed(program: str) -> bool:
    return shutil.which(program, path=search_path()) is not None


def require(program: str, package: str = "") -> str:
    """The program's full path."""
    if path := shutil.which(program, path=search_path()):
        return path
    package = package or PACKAGES.get(program, program)
    raise Unavailable(f"{program} is not installed; install it with `apt-get install {package}`")


def sysctl(name: str) -> str | None:
    """None for a setting that this kernel does not have."""
    path = Path("/proc/sys", *name.split("."))
    return path.read_text().strip() if os.access(path, os.R_OK) else None


class Ended(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace")

    @property
    def complaint(self) -> str:
        return one_line(self.stderr)


def one_line(output: bytes) -> str:
    """A program's words, fit for a message."""
    return " ".join(output.decode(errors="replace").split())


def start(argv: Sequence[str], *, env: Mapping[str, str] | None = None, **options: Any) -> Running:
    """Leaves a program running. `env` is its whole environment, and `options` are Popen's.

    A program that is named without a folder and is not installed raises `Unavailable`.
    """
    program = argv[0] if os.sep in argv[0] else require(argv[0])
    options.setdefault("stdin", DEVNULL)
    whole = environment() if env is None else env
    return subprocess.Popen([program, *argv[1:]], env=whole, **options)


def run(
    argv: Sequence[str],
    *,
    stdin: bytes | IO[bytes] | None = None,
    deadline: float | None = None,
    **options: Any,
) -> Ended:
    """As `start`, but waits for the end. It keeps the streams that `options` do not redirect."""
    data, source = (stdin, PIPE) if isinstance(stdin, bytes) else (None, stdin or DEVNULL)
    with start(argv, **{"stdin": source, "stdout": PIPE, "stderr": PIPE, **options}) as process:
        try:
            out, err = process.communicate(data, deadline)
        except BaseException:
            process.kill()
            raise
    return Ended(process.returncode, out or b"", err or b"")


def run_to_completion(
    argv: Sequence[str],
    what: str,
    on_line: Callable[[str], None] = lambda line: None,
    env: Mapping[str, str] | None = None,
) -> None:
    """For a program that builds something and has to succeed. `env` adds to the environment.

    The program dies with this process, so that it cannot write into a later attempt.
    """
    tail: deque[str] = deque(maxlen=15)
    bound = ["setpriv", "--pdeathsig", "KILL", *argv]
    with start(bound, stdout=PIPE, stderr=STDOUT, env=environment(**(env or {}))) as process:
        try:
            for line in process.stdout or ():
                tail.append(line.decode(errors="replace"))
                on_line(tail[-1].rstrip())
        except BaseException:
            process.kill()
            raise
    if process.returncode != 0:
        raise HarnessError(f"{what} failed with status {process.returncode}:\n{''.join(tail)}")
