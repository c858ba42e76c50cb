"""A virtual machine with an SSH server, whatever system it runs."""

import socket
import time
from collections.abc import Sequence
from typing import Literal

from crosswind.hosts.ssh import SshConnection, Unreachable
from crosswind.hosts.vm.qemu import Qemu
from crosswind.model.errors import HarnessError
from crosswind.model.site import Account

#: QEMU takes a connection before the guest can, and then knocks ever more seldom.
_KNOCK_SECONDS = 1.0


class VirtualMachine:
    """Starts at once. `await_ssh` waits for the guest."""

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
        self.ssh = SshConnection(name, name, account, dial=self._dial)
        self._boot_seconds = boot_seconds
        self._halted: Literal["paused", "powered off"] | None = None

    def _dial(self, limit: float) -> socket.socket:
        """Returns once the guest's server has begun to speak."""
        if self._halted:
            raise HarnessError(f"{self.name} is {self._halted}")
        give_up = time.monotonic() + limit
        for attempt in range(1, 1000):
            self.qemu.state()
            wire = self.qemu.dial(min(attempt * _KNOCK_SECONDS / 2 + 0.5, limit))
            try:
                if wire.recv(1, socket.MSG_PEEK):
                    return wire
            except (TimeoutError, ConnectionError):
                pass
            wire.close()
            if time.monotonic() > give_up:
                break
            time.sleep(0.1)
        raise TimeoutError

    def await_ssh(self) -> None:
        give_up = time.monotonic() + self._boot_seconds
        while True:
            try:
                self.ssh.connect(min(self._boot_seconds, 20))
            except Unreachable:
                if time.monotonic() > give_up:
                    raise HarnessError(
                        f"{self.name}: no SSH server answered within {self._boot_seconds:g} s of "
                        f"the start; its console: {self.qemu.last_words()}"
                    ) from None
            else:
                return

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
