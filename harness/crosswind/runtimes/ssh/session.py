"""Crosswind's end of the SSH session in which the agent runs on an attached machine."""

import contextlib
import getpass
import inspect
import json
import os
import select
import socket
import threading
import time
from collections.abc import Mapping
from typing import Any

from crosswind.model.errors import HarnessError, Unavailable
from crosswind.runtimes.posix import PATH
from crosswind.runtimes.ssh import agent
from crosswind.runtimes.ssh.host import as_root
from crosswind.runtimes.ssh.transport import SshConnection

#: After this long without a sign of life, the agent clears up and frees the machine.
PATIENCE = 90.0
_DEADLINE = 120.0


class Leased(Unavailable):
    """Another lab has the machine."""


def lease_holder() -> str:
    """What another run is told of this one."""
    since = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime())
    return f"{getpass.getuser()}@{socket.gethostname()} (pid {os.getpid()}) since {since}"


class AgentSession:
    def __init__(self, ssh: SshConnection, order: Mapping[str, Any]) -> None:
        """Takes the lease. `ssh` is for this alone, so that no other work can drop it."""
        self._ssh = ssh
        self._sending = threading.Lock()
        self._ended = threading.Event()
        whole = json.dumps({**order, "holder": lease_holder(), "patience": PATIENCE})
        # The program goes by the session, to keep it out of the machine's process list and logs.
        source = inspect.getsource(agent).encode()
        loader = "exec(b''.join(iter(lambda: __import__('os').read(0, 1), b'\\0')))"
        argv = ["env", f"PATH={PATH}", "python3", "-I", "-c", loader, whole]
        self._channel = ssh.start(as_root(ssh.account.user, argv), what="taking the lease")
        self._channel.settimeout(_DEADLINE)
        self._send(source + b"\0")
        if taken := self.hear()["leased_to"]:
            self.close()
            raise Leased(f"{ssh.name} is leased to {taken}; wait for that run, or end it")
        threading.Thread(target=self._beat, daemon=True).start()

    def _send(self, data: bytes) -> None:
        # Whoever next listens learns that the session is over, and why.
        with self._sending, contextlib.suppress(OSError, EOFError):
            self._channel.sendall(data)

    def _beat(self) -> None:
        while not self._ended.wait(PATIENCE / 9):
            self._send(agent.pack(agent.BEAT))

    def _take(self, count: int) -> bytes:
        data = b""
        while len(data) < count:
            if not (more := self._channel.recv(count - len(data))):
                raise EOFError
            data += more
        return data

    def _receive(self) -> tuple[bytes, bytes]:
        kind, length = agent.HEADER.unpack(self._take(agent.HEADER.size))
        return kind, self._take(length)

    def hear(self) -> Any:
        name = self._ssh.name
        try:
            kind, payload = self._receive()
        except TimeoutError:
            raise HarnessError(f"{name}: no answer in {_DEADLINE:g} s") from None
        except EOFError:
            said = " ".join(self._channel.recv_stderr(2000).decode(errors="replace").split())
            if not said:
                raise HarnessError(f"{name}: the SSH connection dropped") from None
            needs = "it needs python3, and root or sudo without a password"
            raise HarnessError(f"{name}: {said}; {needs}") from None
        if kind == agent.FAILURE:
            raise HarnessError(f"{name}: {payload.decode(errors='replace')}")
        if kind != agent.WORD:
            raise HarnessError(f"{name}: the account's shell prints text at login; make it quiet")
        return json.loads(payload)

    def go_on(self) -> None:
        self._send(agent.pack(agent.WORD))

    def carry(self, tap: int) -> None:
        """Joins the tap to the host's interface, and closes it when the session ends."""
        self._channel.settimeout(None)

        def outward() -> None:
            waiting = select.poll()
            waiting.register(tap, select.POLLIN)
            with contextlib.suppress(OSError):
                while not self._ended.is_set():
                    if waiting.poll(200):
                        self._send(agent.pack(agent.FRAME, os.read(tap, 0xFFFF)))

        def inward() -> None:
            sender = threading.Thread(target=outward, daemon=True)
            sender.start()
            with contextlib.suppress(EOFError):
                while True:
                    frame = self._receive()[1]
                    with contextlib.suppress(OSError):
                        os.write(tap, frame)
            self._ended.set()
            sender.join()
            os.close(tap)

        threading.Thread(target=inward, daemon=True).start()

    def close(self) -> bool:
        """Waits for the agent to clear up, and returns whether it confirmed that."""
        self._ended.set()
        with contextlib.suppress(OSError, EOFError):
            self._channel.shutdown_write()
        finished = self._channel.status_event.wait(PATIENCE)
        self._ssh.close()
        return bool(finished and self._channel.exit_status == 0)
