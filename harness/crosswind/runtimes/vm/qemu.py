"""One QEMU process. It has a network namespace to itself, and ends when Crosswind does."""

import contextlib
import json
import os
import re
import socket
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crosswind.builds.install.disks import BuildDisks
from crosswind.model.errors import HarnessError
from crosswind.model.platforms import LINUX_I686, Platform
from crosswind.runtimes.namespace.enclosure import Enclosure
from crosswind.system import programs

#: By these a guest tells its two interfaces apart.
CONTROL_MAC, LAB_MAC = "52:54:00:77:00:01", "52:54:00:77:00:02"

_DEADLINE = 60
#: An emulated host needs many times a native one's CPU to keep the same deadlines. Linux may share
#: the CPU out by session or by process, so both get a larger share.
_FAVOURED = '{ echo -10 >/proc/self/autogroup; } 2>/dev/null; exec nice -n -10 "$@"'
FORWARDED_PORT = 2222


def emulator(platform: Platform) -> str:
    return programs.require(
        f"qemu-system-{'i386' if platform == LINUX_I686 else 'x86_64'}", "qemu-system-x86"
    )


def accelerator() -> str:
    # Some sandboxes offer a /dev/kvm that runs only guests built for it, and no VT-x or AMD-V.
    capable = re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())
    return "kvm" if capable and os.access("/dev/kvm", os.R_OK | os.W_OK) else "tcg"


def drive(number: int, file: Path, model: str, image_format: str = "raw") -> list[str]:
    """QEMU opens the file read-only, and keeps what the guest writes in a file with no name."""
    path = str(file).replace(",", ",,")
    port = f",bus=ide.{number}" if model == "ide-hd" else ""
    return [
        *("-drive", f"id=disk{number},if=none,snapshot=on,format={image_format},file={path}"),
        *("-device", f"{model},drive=disk{number},bootindex={number}{port}"),
    ]


def build_drives(disks: BuildDisks, model: str) -> list[str]:
    return [*drive(1, disks.root, model), *drive(2, disks.home, model)]


def interfaces(model: str, tap: int | None, ssh_port: int) -> list[str]:
    """The control channel, which leads nowhere, and then the cable to the lab's router."""
    forward = f"hostfwd=tcp:127.0.0.1:{FORWARDED_PORT}-:{ssh_port}"
    return [
        *("-netdev", f"user,id=control,restrict=on,ipv6=off,{forward}"),
        *("-device", f"{model},netdev=control,mac={CONTROL_MAC},romfile="),
        *("-netdev", "hubport,id=lab,hubid=0" if tap is None else f"tap,id=lab,fd={tap}"),
        *("-device", f"{model},netdev=lab,mac={LAB_MAC},romfile="),
    ]


class Qemu:
    def __init__(self, name: str, argv: Sequence[str], pass_fds: Sequence[int] = ()) -> None:
        self._name = name
        self._lock = threading.Lock()
        self.enclosure = Enclosure(name, [], ["sh", "-c", "ip link set lo up && echo && exec cat"])
        self._console = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - `close` closes it
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.settimeout(_DEADLINE)
            self._monitor = ours.makefile("rwb")
            self._process = programs.start(
                [
                    *("sh", "-c", _FAVOURED, "sh", *self.enclosure.enter("net", "pid"), *argv),
                    *("-accel", accelerator(), "-nodefaults", "-no-user-config"),
                    *("-display", "none", "-qmp", "stdio", "-serial", "chardev:console"),
                    *("-chardev", "file,id=console,path=/dev/stderr,append=on"),
                ],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=self._console,
                pass_fds=pass_fds,
                start_new_session=True,
            )
        try:
            self.ask("qmp_capabilities")
        except BaseException:
            self.close()
            raise

    def ask(self, command: str, **arguments: Any) -> Any:
        """One QMP command."""
        request = json.dumps({"execute": command, "arguments": arguments, "id": command})
        with self._lock:
            try:
                self._monitor.write(f"{request}\n".encode())
                self._monitor.flush()
                while (reply := json.loads(self._monitor.readline())).get("id") != command:
                    pass
            except (OSError, ValueError):
                raise HarnessError(f"{self._name}: QEMU is gone: {self.last_words()}") from None
        if "error" in reply:
            raise HarnessError(f"{self._name}: QEMU refused {command}: {reply['error']['desc']}")
        return reply["return"]

    def state(self) -> str:
        """Such as "running", "paused" or "inmigrate"."""
        return str(self.ask("query-status")["status"])

    def dial(self, limit: float) -> socket.socket:
        """Connects to the guest's SSH port."""
        return self.enclosure.dial("127.0.0.1", FORWARDED_PORT, limit)

    def last_words(self) -> str:
        """The end of what QEMU and the guest's serial console have printed."""
        if self._console.closed:
            return "it was closed"
        size = os.fstat(self._console.fileno()).st_size
        tail = os.pread(self._console.fileno(), 400, max(0, size - 400))
        return " ".join(tail.decode(errors="replace").split()) or "it printed nothing"

    def close(self) -> None:
        self.enclosure.close()
        self._process.wait(_DEADLINE)
        self._console.close()
        # It may hold a request that QEMU did not live to read.
        with contextlib.suppress(OSError):
            self._monitor.close()
