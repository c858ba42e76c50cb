"""Everything that the harness can ask of the router."""

import socket
import subprocess
import threading
import time
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .capture import Capture
from .tap import Tap

if TYPE_CHECKING:
    from .relay import Relay

_DEADLINE = 30


class _Service:
    """A long-running program, and the lines it has printed since they were last fetched."""

    def __init__(self, argv: list[str], stdin: str, ready: str) -> None:
        self.process = subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self._lines: list[str] = []
        self.ready = threading.Event()
        self._reader = threading.Thread(target=self._follow, args=[ready], daemon=True)
        self._reader.start()
        assert self.process.stdin
        with self.process.stdin:
            self.process.stdin.write(stdin)

    def _follow(self, ready: str) -> None:
        for line in self.process.stdout or ():
            self._lines.append(line.rstrip())
            if ready and ready in line:
                self.ready.set()
        self.process.wait()

    def fetch(self) -> list[str]:
        lines = self._lines[:]
        del self._lines[: len(lines)]
        return lines

    def stop(self) -> list[str]:
        self.process.kill()
        self._reader.join()
        return self.fetch()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Operations:
    def __init__(self) -> None:
        self._tap = Tap()
        self._services: dict[str, _Service] = {}

    @cached_property
    def _relay(self) -> "Relay":
        from .relay import Relay  # noqa: PLC0415 - asyncio is slow to load, and few labs relay

        return Relay()

    def run(self, argv: list[str], stdin: str = "") -> str:
        done = subprocess.run(
            argv, input=stdin, capture_output=True, text=True, timeout=_DEADLINE, check=False
        )
        if done.returncode != 0:
            raise RuntimeError(f"{argv[0]} exited {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def start_service(
        self, name: str, argv: list[str], stdin: str = "", ready: str = "", port: int = 0
    ) -> None:
        """Returns when the program has printed `ready`, or else listens on `port`."""
        service = _Service(argv, stdin, ready)
        deadline = time.monotonic() + _DEADLINE
        while not (service.ready.wait(0.01) or (port and _listening(port))):
            if service.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{name} did not start: {' '.join(service.stop())}")
        self._services[name] = service

    def service_output(self, name: str) -> list[str]:
        return self._services[name].fetch()

    def stop_service(self, name: str) -> list[str]:
        return self._services.pop(name).stop()

    def dead_services(self) -> list[str]:
        dead = [name for name, each in self._services.items() if each.process.poll() is not None]
        return dead if self._tap.alive() else [*dead, "the wire tap"]

    def http(self, port: int, method: str, path: str, body: str | None) -> tuple[int, str]:
        import http.client  # noqa: PLC0415 - slow to load, and few labs need it

        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=_DEADLINE)
        try:
            connection.request(method, path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def start_capture(self) -> None:
        self._capture = Capture()

    def captured(self) -> str:
        return self._capture.so_far()

    def connections(self) -> list[dict[str, Any]]:
        return self._tap.changes()

    def sever(self, numbers: list[int]) -> list[int]:
        return self._tap.sever(numbers)

    def relay_port(self, address: str) -> int:
        return self._relay.port_at(address)

    def relay_mark(self, caller: str) -> int:
        return self._relay.mark_of(caller)

    def open_return(self) -> int:
        return self._relay.open_return()

    def add_detour(self, **detour: Any) -> None:
        self._relay.add(**detour)

    def remove_detour(self, name: str) -> None:
        self._relay.remove(name)

    def passages(self, name: str) -> list[dict[str, Any]]:
        return self._relay.passages(name)

    def delay_datagrams(self, address: str, port: int, seconds: float) -> int:
        return self._relay.delay_datagrams(address, port, seconds)
