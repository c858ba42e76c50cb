"""A router and its hosts, each in Linux namespaces of its own."""

import ctypes
import os
import socket
import struct
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from crosswind.builds.build import Build
from crosswind.model.errors import HarnessError
from crosswind.model.placement import Placement
from crosswind.runtimes.addresses import FAMILIES, ROUTER_LINK_LOCAL
from crosswind.runtimes.host import Host
from crosswind.runtimes.linux_controls import LinuxControls
from crosswind.runtimes.linux_host import LEND_DEVICES, LinuxHost, personality
from crosswind.runtimes.namespace.enclosure import Enclosure
from crosswind.runtimes.namespace.limits import raise_file_limit
from crosswind.runtimes.network import GATEWAY, Network
from crosswind.runtimes.posix import PATH
from crosswind.system import programs

#: All namespaces share the kernel's ARP table of 1,024, which is not ours to enlarge. Permanent
#: entries do not count against it, but they also make a dead host silent, not unreachable.
_HOSTS_WITH_ARP = 100
_NEXT_HOPS = {"ipv4": GATEWAY, "ipv6": ROUTER_LINK_LOCAL}

# Runs in the new namespaces. The writable layer is a tmpfs that hides the build's own folder,
# so a host needs no place on the machine's disk. Until pivot_root, paths are reached from the
# old working folder or named one by one: the build's symbolic links would lead to the machine.
BOOT = f"""
set -e
cd "$1"
mount -n -t tmpfs -o mode=755 layers "$1"
layers=/proc/self/fd/3
exec 3<"$1"
mkdir -p $layers/work $layers/root $layers/upper/dev $layers/upper{LinuxHost.home} \\
    $layers/upper/machine
mount -n -c -t overlay -o lowerdir=.,upperdir=$layers/upper,workdir=$layers/work root $layers/root
cd "$1/root"
exec 3<&-
mount -n -c -t tmpfs -o size=512m,mode=755 home .{LinuxHost.home}
{LEND_DEVICES}
mount -n -c -t proc proc proc
mount -n -c -o bind,ro proc/sys proc/sys
mount -n -c -t sysfs -o ro sysfs sys
pivot_root . machine
PATH={PATH}
# A build need not have umount, so the machine's own lets go of the machine.
chroot /machine umount -n -c -l /
hostname "$2"
echo ready
# With SIGCHLD ignored the kernel reaps orphans, which is all that this PID 1 has to do.
exec env --ignore-signal=CHLD cat
"""


def _router_boot(sysctls: Mapping[str, str], addressing: Sequence[str]) -> str:
    settings = (f"echo {on} >/proc/sys/{name.replace('.', '/')}" for name, on in sysctls.items())
    steps = ["set -e", *settings, *(f"ip {command}" for command in addressing)]
    steps.append("mount -n -c -t proc proc /proc")
    return "\n".join([*steps, 'cd "$0"', "echo ready", 'exec "$@"'])


class NamespaceHost(LinuxHost):
    _hung: HarnessError | None = None

    def __init__(self, placement: Placement, root: Path, address: str) -> None:
        self.name = placement.name
        self.address, self.stack = address, placement.network
        self.controls = LinuxControls(self)
        self._personality = personality(placement.platform)
        boot = ["sh", "-c", BOOT, "boot", str(root), self.name]
        self.enclosure = Enclosure(f"host {self.name}", ["mount", "uts", "ipc"], boot)

    def shell_command(self) -> list[str]:
        return [*self._personality, *self.enclosure.enter("net", "mount", "uts", "ipc", "pid")]

    def local_root(self) -> str:
        return self.enclosure.root

    def execute(self, argv: Sequence[str], stdin: bytes, limit: float) -> tuple[int, bytes, bytes]:
        if self._hung:
            raise self._hung
        try:
            done = programs.run(
                [*self.shell_command(), *argv],
                stdin=stdin,
                deadline=limit,
                env={"PATH": PATH},
                umask=0o022,
                start_new_session=True,
            )
        except programs.Late:
            self._hung = HarnessError(f"{self.name} did not answer in {limit:g} s")
            raise self._hung from None
        if done.stderr.startswith((b"nsenter:", b"setarch:")):
            raise HarnessError(f"{self.name}: {done.complaint}")
        return done

    def _open(self, path: str, flags: int, mode: int = 0) -> int:
        """Opens a host's file without a process, resolving symbolic links inside the host.

        An ordinary user is refused the private files of the host's other accounts. Those are left
        to a process on the host, which is root there.
        """
        openat2, resolve_in_root = 437, 0x10
        how = struct.pack("QQQ", flags | os.O_CLOEXEC, mode, resolve_in_root)
        try:
            root = os.open(self.enclosure.root, os.O_PATH | os.O_CLOEXEC)
        except OSError:
            raise HarnessError(f"host {self.name} is gone") from None
        try:
            while (fd := _LIBC.syscall(openat2, root, os.fsencode(path), how, len(how))) < 0:
                error = OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), path)
                # EAGAIN: a mount or rename anywhere on the machine raced with the look-up.
                if not isinstance(error, BlockingIOError):
                    raise error
            return int(fd)
        finally:
            os.close(root)

    def read(self, path: str, offset: int = 0) -> bytes:
        with suppress(PermissionError), os.fdopen(self._open(path, os.O_RDONLY), "rb") as file:
            file.seek(offset)
            return file.read()
        return super().read(path, offset)

    def write(self, path: str, data: bytes, mode: int = 0o644) -> None:
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        try:
            with os.fdopen(self._open(path, flags, mode), "wb") as file:
                os.fchmod(file.fileno(), mode)
                file.write(data)
        except PermissionError:
            super().write(path, data, mode)

    def list_folder(self, path: str) -> list[str]:
        try:
            folder = self._open(path, os.O_RDONLY | os.O_DIRECTORY)
        except PermissionError:
            return super().list_folder(path)
        try:
            return sorted(os.listdir(folder))  # noqa: PTH208 - a descriptor, not a path
        finally:
            os.close(folder)

    def close(self) -> None:
        self.enclosure.close()


_LIBC = ctypes.CDLL(None, use_errno=True)


def _without_arp(interface: str, neighbours: Sequence[str], *, ours: int, theirs: int) -> list[str]:
    known = f"lladdr 02:00:00:00:00:0{theirs} dev {interface}"
    return [
        f"link set {interface} address 02:00:00:00:00:0{ours}",
        *(f"neighbour replace {neighbour} {known}" for neighbour in neighbours),
    ]


class NamespaceNetwork(Network):
    def __init__(self, toxiproxy: Path) -> None:
        super().__init__()
        raise_file_limit()
        self.toxiproxy = str(toxiproxy)
        self._router: Enclosure | None = None

    @property
    def router(self) -> Enclosure:
        if self._router is None:
            raise HarnessError("the router has not been started")
        return self._router

    def start_router(self, agent: Path) -> socket.socket:
        python = [sys.executable, "-S", "-m", agent.name]
        script = _router_boot(self.router_sysctls(), self.router_addressing())
        boot = ["sh", "-c", script, str(agent.parent), *python]
        self._router = Enclosure("the router", ["mount"], boot)
        return self._router.channel

    def router_root(self) -> str:
        return self.router.root

    def add_host(self, placement: Placement, build: Build) -> Host:
        interface, address = self.allocate(stack := placement.network)
        host = NamespaceHost(placement, build.root, address)
        try:
            cable = f"link add {interface} type veth peer name eth0 netns {host.enclosure.pid}"
            outside = [cable, *self.route_commands(interface, address, stack)]
            inside = []
            if int(interface.removeprefix("host")) >= _HOSTS_WITH_ARP:
                outside += _without_arp(interface, host.addresses, ours=1, theirs=2)
                routers = [_NEXT_HOPS[family] for family in FAMILIES[stack]]
                inside += _without_arp("eth0", routers, ours=2, theirs=1)
            self.router.ip(outside)
            host.settle("eth0", *inside)
        except BaseException:
            host.close()
            raise
        return host

    def close(self) -> None:
        if self._router:
            self._router.close()
