"""A process in new namespaces, which end when Crosswind lets go of it or dies.

The process is PID 1 of its namespace and reads a socket whose other end only Crosswind holds.
At end of file it exits, and the kernel then kills everything inside and frees every mount and
interface. Nothing has a name on the machine, so nothing can be left behind.
"""

import contextlib
import os
import socket
import subprocess
import tempfile
from collections.abc import Sequence

from crosswind.model.errors import HarnessError
from crosswind.system.programs import require, search_path

_START_DEADLINE = 60


class Enclosure:
    def __init__(self, name: str, namespaces: Sequence[str], argv: Sequence[str]) -> None:
        """Returns when `argv` has printed a line, which shows that the namespaces exist."""
        self._name = name
        options = [f"--{kind}" for kind in ("net", "pid", *namespaces)]
        self.channel, theirs = socket.socketpair()
        with theirs, tempfile.TemporaryFile() as complaints:
            self._process = subprocess.Popen(
                [require("unshare"), *options, "--fork", "--kill-child", *argv],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=complaints,
                env={"PATH": search_path(), "LC_ALL": "C"},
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

    def enter(self, *namespaces: str) -> list[str]:
        """An argv prefix. Namespaces are named as nsenter's options are."""
        files = {"mount": "mnt", "pid": "pid_for_children"}
        options = [f"--{kind}=/proc/{self.pid}/ns/{files.get(kind, kind)}" for kind in namespaces]
        return [require("nsenter"), *options]

    def ip(self, commands: Sequence[str]) -> None:
        """Runs this machine's `ip` on the enclosure's network."""
        done = subprocess.run(
            [*self.enter("net"), require("ip"), "-batch", "-"],
            input="".join(f"{command}\n" for command in commands),
            capture_output=True,
            text=True,
            timeout=_START_DEADLINE,
            check=False,
        )
        if done.returncode != 0:
            raise HarnessError(f"{self._name}: ip failed: {done.stderr.strip()}")

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.channel.shutdown(socket.SHUT_RDWR)
        self.channel.close()
        try:
            self._process.wait(timeout=20)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
