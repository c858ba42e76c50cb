"""The programs that Crosswind needs on this machine, and how to run one that builds something."""

import os
import shutil
import subprocess
from collections import deque
from collections.abc import Callable, Mapping, Sequence

from crosswind.model.errors import HarnessError, Unavailable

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
}


def search_path() -> str:
    """An ordinary user's PATH, which sudo may keep, lacks the system folders."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])


def environment(**changes: str) -> dict[str, str]:
    return {**os.environ, "PATH": search_path(), **changes}


def require(program: str, package: str = "") -> str:
    """The program's full path."""
    if path := shutil.which(program, path=search_path()):
        return path
    package = package or PACKAGES.get(program, program)
    raise Unavailable(f"{program} is not installed; install it with `apt-get install {package}`")


def require_root(purpose: str) -> None:
    if os.geteuid() != 0:
        raise Unavailable(f"{purpose} needs root; run this command with sudo")


def run_to_completion(
    argv: Sequence[str],
    what: str,
    on_line: Callable[[str], None] = lambda line: None,
    env: Mapping[str, str] | None = None,
) -> None:
    """The program dies with this process, so that it cannot write into a later attempt."""
    tail: deque[str] = deque(maxlen=15)
    with subprocess.Popen(
        [require("setpriv"), "--pdeathsig", "KILL", *argv],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment(**(env or {})),
        text=True,
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                tail.append(line)
                on_line(line.rstrip())
        except BaseException:
            process.kill()
            raise
    if process.returncode != 0:
        raise HarnessError(f"{what} failed with status {process.returncode}:\n{''.join(tail)}")
