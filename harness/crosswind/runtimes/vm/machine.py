"""A virtual machine with an SSH server, whatever system it runs."""

import math
import socket
import time
from collections.abc import Sequence
from typing import Literal

from crosswind.model.errors import HarnessError
from crosswind.model.site import Account
from crosswind.runtimes.ssh.transport import SshConnection, Unreachable
from crosswind.runtimes.vm.qemu import Qemu

_LOGIN_SECONDS = 90


class VirtualMachine:
    """Starts at once. `await_ssh` waits for the guest."""

    #: For `Host.slowness`: the processor may be emulated.
    slowness = 5

    def __init__(
        self,
        name: str,
        argv: Sequence[str],
        account: Account,
        boot_seconds: float,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.name = name
        self.qemu = Qemu(name, argv, pass_fds)
        self.ssh = SshConnection(
            name, name, account, dial=self._dial, connect_deadline=_LOGIN_SECONDS
        )
        self._knock_seconds = math.inf
        self._boot_seconds = boot_seconds
        self._halted: Literal["paused", "powered off"] | None = None

    def _dial(self, limit: float) -> socket.socket:
        """Returns once the guest's server has begun to speak."""
        if self._halted:
            raise HarnessError(f"{self.name} is {self._halted}")
        self.qemu.state()  # Raises, with its last words, if QEMU is gone.
        wire = self.qemu.dial(min(limit, self._knock_seconds))
        try:
            if not wire.recv(1, socket.MSG_PEEK):
                raise ConnectionRefusedError(0, "the guest has no SSH server running")
        except OSError:
            wire.close()
            raise
        return wire

    def await_ssh(self) -> None:
        started = time.monotonic()
        while (waited := time.monotonic() - started) < self._boot_seconds:
            # QEMU takes a connection before the guest can, and passes it on ever more seldom, so
            # an early one is soon dropped. A guest that is slow to boot is slow to answer, too.
            self._knock_seconds = 1 + waited / 4
            try:
                self.ssh.connect()
            except Unreachable:
                time.sleep(0.2)
            else:
                self._knock_seconds = math.inf
                return
        raise HarnessError(
            f"{self.name}: no SSH server answered within {self._boot_seconds:g} s of the start; "
            f"its console: {self.qemu.last_words()}"
        )

    def is_paused(self) -> bool:
        return self.qemu.state() == "paused"

    def set_paused(self, *, paused: bool) -> None:
        self._halt("paused" if paused else None)

    def is_powered(self) -> bool:
        return self.qemu.state() != "prelaunch"

    def set_power(self, *, on: bool) -> None:
        """Off, memory is lost and the disks are kept. On, it returns when SSH answers."""
        self._halt(None if on else "powered off")
        if on:
            self.await_ssh()
        else:
            self.qemu.ask("system_reset")
            while self.is_powered():
                time.sleep(0.01)

    def _halt(self, why: Literal["paused", "powered off"] | None) -> None:
        self._halted = why
        if why:
            # A command then fails at once and says why, instead of waiting out its deadline.
            self.ssh.disconnect()
        self.qemu.ask("stop" if why else "cont")

    def close(self) -> None:
        self.ssh.close()
        self.qemu.close()
