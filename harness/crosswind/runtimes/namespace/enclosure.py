"""A process in new namespaces, which end when Crosswind lets go of it or dies.

The process is PID 1 of its namespace and reads a socket whose other end only Crosswind holds.
At end of file it exits, and the kernel then kills everything inside and frees every mount and
interface. Nothing has a name on the machine, so nothing can be left behind.
"""

import contextlib
import os
import socket
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from crosswind.model.errors import HarnessError
from crosswind.system import programs, rootless
from crosswind.system.guard import OWN, REFUSAL, guard

_START_DEADLINE = 60
#: The kernel's name for a kind of namespace, where it is not that of unshare's option.
_FILES = {"mount": "mnt"}
# An ordinary user's thread cannot enter a network, so a program opens the thing and hands it over.
_OPEN = """
import os, socket, sys
opened = os.open(sys.argv[1], os.O_RDWR) if sys.argv[1] else socket.socket().detach()
socket.send_fds(socket.socket(fileno=0), [b" "], [opened])
"""


class Enclosure:
    def __init__(self, name: str, namespaces: Sequence[str], argv: Sequence[str]) -> None:
        """Returns when `argv` has printed a line, which shows that the namespaces exist."""
        self._name = name
        kinds = ("net", "pid", *namespaces)
        unshare = ["unshare", *(f"--{kind}" for kind in kinds), "--fork", "--kill-child"]
        checked = guard(*(_FILES.get(kind, kind) for kind in kinds)) + 'exec "$@"'
        self.channel, theirs = socket.socketpair()
        with theirs, tempfile.TemporaryFile() as complaints:
            self._process = programs.start(
                [*rootless.nsenter(), *unshare, "sh", "-c", checked, "sh", *argv],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=complaints,
                env={"PATH": programs.search_path(), "LC_ALL": "C"},
                umask=0o022,
                # Ctrl-C must leave hosts running until their evidence has been collected.
                start_new_session=True,
            )
            theirs.close()
            try:
                self._await_greeting()
            except BaseException as error:
                self.close()
                if not isinstance(error, OSError):
                    raise
                complaints.seek(0)
                said = complaints.read().decode(errors="replace").strip() or error
                raise HarnessError(f"{name} did not start: {said}") from None

    def _await_greeting(self) -> None:
        self.channel.settimeout(_START_DEADLINE)
        while (byte := self.channel.recv(1)) != b"\n":
            if not byte:
                raise ConnectionError("it exited")

    @property
    def pid(self) -> int:
        """Of `unshare`, which shares the namespaces.

        It is our own child and is reaped only by `close`, so this number cannot have passed to
        another process, and a command meant for a host cannot land on the machine.
        """
        dead = os.WEXITED | os.WNOHANG | os.WNOWAIT
        if self._process.returncode is not None or os.waitid(os.P_PID, self._process.pid, dead):
            raise HarnessError(f"{self._name} is gone")
        return self._process.pid

    @property
    def root(self) -> str:
        """The path of this machine that leads to its files."""
        return f"/proc/{self.pid}/root"

    def enter(self, *namespaces: str) -> list[str]:
        """An argv prefix. Namespaces are named as nsenter's options are."""
        options = []
        for kind in namespaces:
            name = _FILES.get(kind, kind)
            # Of `unshare` itself only the children are in the new PID namespace.
            file = Path(f"/proc/{self.pid}/ns", "pid_for_children" if kind == "pid" else name)
            try:
                if str(file.readlink()) == OWN[name]:
                    raise HarnessError(f"{self._name}: {REFUSAL}")
            except OSError:
                raise HarnessError(f"{self._name} is gone") from None
            options.append(f"--{kind}={file}")
        return rootless.nsenter(*options)

    def ip(self, commands: Sequence[str]) -> None:
        """Runs this machine's `ip` on the enclosure's network."""
        batch = "".join(f"{command}\n" for command in commands).encode()
        argv = [*self.enter("net"), "ip", "-batch", "-"]
        if (done := programs.run(argv, stdin=batch, deadline=_START_DEADLINE)).status != 0:
            raise HarnessError(f"{self._name}: ip failed: {done.complaint}")

    def open_inside(self, device: str = "") -> int:
        """A descriptor of the device, or else of a new TCP socket, in the enclosure's network."""
        ours, theirs = socket.socketpair()
        argv = [*self.enter("net"), sys.executable, "-IS", "-c", _OPEN, device]
        with ours, theirs, theirs.makefile("rb") as way_back:
            if (done := programs.run(argv, stdin=way_back)).status != 0:
                raise HarnessError(f"{self._name}: {done.complaint.rpartition('] ')[2]}")
            opened = socket.recv_fds(ours, 1, 1)[1][0]
        os.set_inheritable(opened, False)
        return opened

    def dial(self, address: str, port: int, limit: float) -> socket.socket:
        """A TCP connection from the enclosure's network."""
        with socket.socket(fileno=self.open_inside()) as wire:
            wire.settimeout(limit)
            wire.connect((address, port))
            return wire.dup()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.channel.shutdown(socket.SHUT_RDWR)
        self.channel.close()
        try:
            self._process.wait(timeout=20)
        except programs.Late:
            self._process.kill()
            self._process.wait()
