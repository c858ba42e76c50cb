"""One container, started by testcontainers, that ends when Crosswind lets go of it or dies.

Its first process is a shell on a connection that only Crosswind holds. At end of file the shell
exits and the engine removes the container, so no reaper container has to be pulled.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from crosswind.model.errors import HarnessError
from crosswind.runtimes.container.shell import ARGV, SPOOL, Shell
from crosswind.runtimes.host import DEADLINE
from crosswind.runtimes.linux_controls import KILL_EVERYTHING
from crosswind.system.containers.engine import Engine, engine_errors
from crosswind.system.containers.owner import await_removal, remove_container
from crosswind.system.containers.running import start_container

_START_DEADLINE = 120
_EXIT_DEADLINE = 5


class Box:
    """It has no network but loopback, and may administer its own."""

    def __init__(
        self, engine: Engine, name: str, image: str, prefix: Sequence[str] = (), **options: Any
    ) -> None:
        """`prefix` is a program through which each of its shells is started."""
        self._argv = [*prefix, *ARGV]
        self._engine = engine
        self.name = name
        self._lock = threading.Lock()
        self._closed = False
        self._shells: list[Shell] = []
        self.id = start_container(
            engine,
            name,
            image,
            entrypoint=self._argv,
            hostname=name,
            init=False,
            stdin_open=True,
            auto_remove=True,
            network_mode="none",
            network_disabled=True,
            # What commands print, tokens among it, must not reach the engine's log.
            log_config={"type": "none"},
            tmpfs={SPOOL: "mode=700", **options.pop("tmpfs", {})},
            **options,
        )
        try:
            with engine_errors(f"attaching to the container of {name}"):
                streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
                self.first = Shell(engine.client.api.attach_socket(self.id, streams))
        except BaseException:
            self.close()
            raise
        self._shells.append(self.first)
        self._idle = [self.first]

    def open_shell(self) -> Shell:
        """The caller's own, until the container is closed."""
        api = self._engine.client.api
        with engine_errors(f"opening a shell on {self.name}"):
            command = api.exec_create(self.id, self._argv, stdin=True)
            shell = Shell(api.exec_start(command, socket=True))
        self._shells.append(shell)
        return shell

    @contextmanager
    def _shell(self, limit: float) -> Iterator[Shell]:
        """An idle one, or else a new one. One that a failure left in mid-answer is not reused."""
        with self._lock:
            if self._closed:
                raise HarnessError(f"{self.name} is gone")
            shell = self._idle.pop() if self._idle else None
        shell = shell or self.open_shell()
        try:
            yield shell
        except TimeoutError:
            raise HarnessError(f"{self.name} did not answer in {limit:g} s") from None
        except OSError as error:
            raise HarnessError(f"{self.name} was lost: {error}") from None
        with self._lock:
            self._idle.append(shell)

    def execute(self, argv: Sequence[str], stdin: bytes, limit: float) -> tuple[int, bytes, bytes]:
        with self._shell(limit) as shell:
            return shell.execute(argv, stdin, limit)

    def ask(self, *argv: str) -> tuple[int, bytes]:
        with self._shell(DEADLINE) as shell:
            return shell.ask(argv, DEADLINE)

    def set_up(self, script: str, *arguments: str, stdin: bytes = b"") -> None:
        argv = ["script", f"set -e; {script}", *arguments]
        status, _, err = self.execute(argv, stdin, _START_DEADLINE)
        if status != 0:
            said = " ".join(err.decode(errors="replace").split())
            raise HarnessError(f"{self.name} did not start: {said}")

    def kill_everything(self) -> None:
        """But the first shell, and the one that does it: `kill` is built in."""
        with self._shell(_START_DEADLINE) as shell:
            shell.execute(["eval", KILL_EVERYTHING], b"", _START_DEADLINE)
            with self._lock:
                self._idle = [each for each in self._idle if each is self.first]

    def close(self) -> None:
        """Ends its processes. The engine then removes it, which `await_removal` waits for."""
        with self._lock:
            if self._closed:
                return
            self._closed = True
            idle = bool(self._shells) and self.first in self._idle
        try:
            # Killing it costs the engine more, and Podman refuses to kill one that is just ending.
            if not idle:
                remove_container(self._engine, self.id)
            elif not self.first.hang_up(_EXIT_DEADLINE):
                await_removal(self._engine, self.id)
        finally:
            for shell in self._shells:
                shell.close()

    def await_removal(self) -> None:
        self.close()
        await_removal(self._engine, self.id)
