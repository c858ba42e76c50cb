"""Keeps two runs off one Windows machine."""

import contextlib
import threading

from crosswind.hosts.attached.session import PATIENCE, Leased, lease_holder
from crosswind.hosts.ssh import SshConnection
from crosswind.hosts.windows.channel import Agent, decode_reply, encode_request

_DEADLINE = 60.0


class Lease:
    def __init__(self, agent: Agent, ssh: SshConnection, patience: float = PATIENCE) -> None:
        """Takes it, or raises `Leased`. `ssh` is for this alone, so that nothing else drops it.

        The machine lets go by itself after `patience` seconds without a sign of life.
        """
        self._ended = threading.Event()
        self._channel = channel = ssh.start(agent.command, what="taking the lease")
        channel.settimeout(_DEADLINE)
        out = err = b""
        with contextlib.suppress(OSError, EOFError):
            channel.sendall(encode_request(["lease", lease_holder(), int(patience * 1000)]))
            while decode_reply(out) is None and (more := channel.recv(1024)):
                out += more
            err = channel.recv_stderr(1024) if channel.eof_received else b""
        if taken := agent.understand("taking the lease", out, err):
            self.release()
            holder = taken[0].decode(errors="replace") or "another run"
            raise Leased(f"{ssh.name} is leased to {holder}; wait for that run, or end it")
        threading.Thread(target=self._beat, args=[patience / 9], daemon=True).start()

    def _beat(self, interval: float) -> None:
        with contextlib.suppress(OSError, EOFError):
            while not self._ended.wait(interval):
                self._channel.sendall(b".")

    def is_held(self) -> bool:
        return not (self._channel.exit_status_ready() or self._channel.eof_received)

    def release(self) -> None:
        self._ended.set()
        with contextlib.suppress(OSError, EOFError):
            self._channel.shutdown_write()
        self._channel.status_event.wait(_DEADLINE)
