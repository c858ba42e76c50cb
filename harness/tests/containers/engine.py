"""A container engine of the tests' own, which never sees this machine's network or firewall."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from crosswind.model.errors import HarnessError, Unavailable
from crosswind.runtimes.namespace.enclosure import Enclosure
from crosswind.system.containers.engine import Engine
from crosswind.system.programs import require
from crosswind.waiting.waits import ticks

#: The socket's group. A process with this id may use the engine without being root.
GROUP = 4242

# The shell stays PID 1, so that the engine ends with the tests however they end. Overlays and
# tmpfs take whatever the engine writes outside its own folder.
_BOOT = """
set -e
cd "$0"
ip link set lo up
mount -n -t proc proc /proc
mount -n -t tmpfs run /run
mkdir -p /run/etc /run/etc-work
mount -n -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/etc-work etc /etc
for folder in /opt /var/lib; do mount -n -t tmpfs scratch $folder; done
"$@" </dev/null >engine.log 2>&1 &
echo ready
while read -r line; do :; done
"""


def _docker(folder: Path) -> list[str]:
    (folder / "daemon.json").write_text("{}")
    return [
        *(require("dockerd", "docker.io"), f"--config-file={folder}/daemon.json"),
        *(f"--data-root={folder}/data", f"--host=unix://{folder}/socket", "--iptables=false"),
        # In one control group, all labs together would get the processor time of one process.
        "--cgroup-parent=.",
    ]


def _podman(folder: Path) -> list[str]:
    return [
        *(require("podman"), f"--root={folder}/data", "--cgroup-manager=cgroupfs"),
        # Debian's crun refuses a machine that mounts both versions of cgroups.
        "--runtime=runc",
        *("--events-backend=file", "system", "service", "--time=0", f"unix://{folder}/socket"),
    ]


@dataclass(frozen=True)
class PrivateEngine:
    address: str
    #: Its network stands for a developer's machine.
    enclosure: Enclosure


@contextmanager
def private_engine() -> Iterator[PrivateEngine]:
    """Debian's Docker, or with CROSSWIND_TEST_ENGINE=podman its Podman, as DOCKER_HOST."""
    command = {"docker": _docker, "podman": _podman}[os.getenv("CROSSWIND_TEST_ENGINE", "docker")]
    # Not pytest's folder: a socket's path has to be short, and other users have to reach it.
    folder = Path(tempfile.mkdtemp(prefix="crosswind-engine-"))
    folder.chmod(0o711)
    address = f"unix://{folder}/socket"
    try:
        boot = ["bash", "-c", _BOOT, str(folder), *command(folder)]
        with (
            closing(Enclosure("the engine", ["mount", "uts", "ipc"], boot)) as enclosure,
            pytest.MonkeyPatch.context() as patch,
        ):
            patch.setenv("DOCKER_HOST", address)
            _await_engine(folder)
            os.chown(folder / "socket", 0, GROUP)
            (folder / "socket").chmod(0o660)
            yield PrivateEngine(address, enclosure)
    finally:
        shutil.rmtree(folder)


def _await_engine(folder: Path) -> None:
    for _ in ticks(90):
        try:
            return Engine().close()
        except Unavailable:
            continue
    raise HarnessError(f"the engine did not start: {(folder / 'engine.log').read_text()[-2000:]}")
