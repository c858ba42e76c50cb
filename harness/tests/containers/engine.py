"""A container engine of the tests' own.

It never sees this machine's network, firewall or processes, cannot change the kernel's settings,
and has only control groups that were made for it.
"""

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
mount -n --bind /proc/sys /proc/sys
mount -n --bind /proc/sys/net /proc/sys/net
mount -n -o remount,bind,ro /proc/sys
for group in $1; do echo 0 >"$group/cgroup.procs"; done
umount -n -R /sys/fs/cgroup
mount -n -t tmpfs groups /sys/fs/cgroup
mounts=$2
shift 2
mount -n -t tmpfs run /run
mkdir -p /run/etc /run/etc-work
mount -n -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/etc-work etc /etc
for folder in /opt /var/lib; do mount -n -t tmpfs scratch $folder; done
unshare --cgroup sh -ec "$mounts"'; exec "$@"' sh "$@" </dev/null >engine.log 2>&1 &
echo ready
while read -r line; do :; done
"""
_CGROUPS = Path("/sys/fs/cgroup")
_MOUNT_V1 = """cd /sys/fs/cgroup
for kind in devices freezer; do mkdir $kind; mount -n -t cgroup -o $kind cgroup $kind; done
cd /"""
_MOUNT_V2 = "mount -n -t cgroup2 cgroup2 /sys/fs/cgroup"


@contextmanager
def _control_groups(name: str) -> Iterator[tuple[str, str]]:
    """New ones below this process's, and how to mount them. They limit nothing."""
    ours = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().split())
    kinds = ("devices", "freezer") if "devices" in ours else ("",)
    groups = [_CGROUPS / kind / ours[kind].lstrip("/") / name for kind in kinds]
    for group in groups:
        group.mkdir()
    try:
        yield " ".join(map(str, groups)), _MOUNT_V1 if "devices" in ours else _MOUNT_V2
    finally:
        for group in groups:
            for folder, _, _ in os.walk(group, topdown=False):
                Path(folder).rmdir()


def _docker(folder: Path) -> list[str]:
    (folder / "daemon.json").write_text("{}")
    return [
        *(require("dockerd", "docker.io"), f"--config-file={folder}/daemon.json"),
        *(f"--data-root={folder}/data", f"--host=unix://{folder}/socket", "--iptables=false"),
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
        with (
            _control_groups(folder.name) as groups,
            closing(_start(folder, *groups, *command(folder))) as enclosure,
            pytest.MonkeyPatch.context() as patch,
        ):
            patch.setenv("DOCKER_HOST", address)
            _await_engine(folder)
            os.chown(folder / "socket", 0, GROUP)
            (folder / "socket").chmod(0o660)
            yield PrivateEngine(address, enclosure)
    finally:
        shutil.rmtree(folder)


def _start(folder: Path, *arguments: str) -> Enclosure:
    boot = ["bash", "-c", _BOOT, str(folder), *arguments]
    return Enclosure("the engine", ["mount", "uts", "ipc"], boot)


def _await_engine(folder: Path) -> None:
    for _ in ticks(90):
        try:
            return Engine().close()
        except Unavailable:
            continue
    raise HarnessError(f"the engine did not start: {(folder / 'engine.log').read_text()[-2000:]}")
