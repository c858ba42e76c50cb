"""Keeps two runs off one Windows machine."""

import contextlib
import threading

from crosswind.runtimes.host import DEADLINE
from crosswind.runtimes.ssh.session import PATIENCE, Leased, lease_holder
from crosswind.runtimes.ssh.transport import SshConnection
from crosswind.runtimes.windows.channel import Agent, Field, end, has_ended


class Lease:
    def __init__(self, agent: Agent, ssh: SshConnection, patience: float = PATIENCE) -> None:
        """Takes it, or raises `Leased`. `ssh` is for this alone, so that nothing else drops it.

        The machine lets go by itself after `patience` seconds without a sign of life.
        """
        self._ended = threading.Event()
        self._channel = agent.start(ssh, "taking the lease")
        request: list[Field] = ["lease", lease_holder(), int(patience * 1000)]
        if taken := agent.exchange(self._channel, "taking the lease", request, DEADLINE):
            self.release()
            holder = taken[0].decode(errors="replace") or "another run"
            raise Leased(f"{ssh.name} is leased to {holder}; wait for that run, or end it")
        threading.Thread(target=self._beat, args=[patience / 9], daemon=True).start()

    def _beat(self, interval: float) -> None:
        with contextlib.suppress(OSError, EOFError):
            while not self._ended.wait(interval):
                self._channel.sendall(b".")

    def is_held(self) -> bool:
        return not has_ended(self._channel)

    def release(self) -> None:
        self._ended.set()
        end(self._channel)
