"""A host in Linux namespaces of its own. Starting a process costs most, so files need none."""

import ctypes
import os
import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from crosswind.model.errors import HarnessError
from crosswind.model.placement import Placement
from crosswind.runtimes.linux_controls import LinuxControls
from crosswind.runtimes.linux_host import LEND_DEVICES, LinuxHost, personality
from crosswind.runtimes.namespace.enclosure import Enclosure
from crosswind.runtimes.posix import PATH
from crosswind.system import programs

_LIBC = ctypes.CDLL(None, use_errno=True)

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

    def make_folders(self, *paths: str, mode: int = 0o755, owner: str | None = None) -> None:
        if os.geteuid() != 0:
            # An ordinary user's numbers for the host's accounts are not the host's own.
            return super().make_folders(*paths, mode=mode, owner=owner)
        ids = [self._id(owner, table) if owner else -1 for table in ("passwd", "group")]
        for path in paths:
            folder = self._folder(path)
            try:
                os.fchown(folder, *ids)
                os.fchmod(folder, mode)
            finally:
                os.close(folder)
        return None

    def _id(self, name: str, table: str) -> int:
        row = re.search(rf"(?m)^{re.escape(name)}:[^:]*:(\d+)", self.read(f"/etc/{table}").decode())
        if not row:
            raise HarnessError(f"{self.name}: no {name} in /etc/{table}")
        return int(row[1])

    def _folder(self, path: str) -> int:
        """Opens it, after making it and its parents if need be."""
        with suppress(FileNotFoundError):
            return self._open(path or "/", os.O_RDONLY | os.O_DIRECTORY)
        above, _, name = path.rstrip("/").rpartition("/")
        parent = self._folder(above)
        try:
            with suppress(FileExistsError):
                os.mkdir(name, dir_fd=parent)
            made = self._open(path, os.O_RDONLY | os.O_DIRECTORY)
        finally:
            os.close(parent)
        os.fchmod(made, 0o755)
        return made

    def _process_table(self) -> list[tuple[str, str]]:
        table = []
        for pid in filter(str.isdigit, self.list_folder("/proc")):
            with suppress(FileNotFoundError, ProcessLookupError):
                stat, argv = (self.read(f"/proc/{pid}/{name}") for name in ("stat", "cmdline"))
                name, _, rest = stat.partition(b"(")[2].rpartition(b") ")
                # In the middle of an exec a process has no command line.
                command = re.sub(rb"[\0\n]", b" ", argv.removesuffix(b"\0")) or name
                table.append((f"{pid} {rest.decode()}", command.decode(errors="replace")))
        return table

    def close(self) -> None:
        self.enclosure.close()
