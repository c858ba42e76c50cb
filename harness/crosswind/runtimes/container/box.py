"""One container, started by testcontainers, that ends when Crosswind lets go of it or dies.

Its first process is a shell on a connection that only Crosswind holds. At end of file the shell
exits and the engine removes the container, so no reaper container has to be pulled.
"""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from crosswind.model.errors import HarnessError, Unavailable
from crosswind.runtimes.container.shell import ARGV, SPOOL, Shell
from crosswind.runtimes.host import DEADLINE
from crosswind.runtimes.linux_controls import KILL_EVERYTHING
from crosswind.system.containers.engine import Engine, engine_errors
from crosswind.system.containers.running import running_container
from crosswind.system.guard import KERNEL
from crosswind.system.programs import one_line

_START_DEADLINE = 120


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
        container = running_container(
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
        with ExitStack() as undo, engine_errors(f"attaching to the container of {name}"):
            # The shells close last, or the container would remove itself while it is stopped.
            self._shells = undo.enter_context(ExitStack())
            self.id = undo.enter_context(container)
            streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
            self.first = self._shell_on(engine.client.api.attach_socket(self.id, streams))
            self._undo = undo.pop_all()
        self._idle = [self.first]

    def local_root(self) -> str:
        """Found by its mount namespace, since the engine may number processes in another way."""
        script = "cat /proc/sys/kernel/random/boot_id; readlink /proc/1/ns/mnt"
        # A router's first shell has become its agent.
        _, said, _ = self.open_shell().execute(["script", script], b"", DEADLINE)
        kernel, mounts = said.decode().split()
        for link in Path("/proc").glob("[0-9]*/ns/mnt") if kernel == KERNEL else ():
            process = link.parents[1]
            with suppress(OSError):
                # Only its first process is sure to last.
                is_first = re.search(r"(?m)^NSpid:.*\s1$", (process / "status").read_text())
                if is_first and str(link.readlink()) == mounts:
                    return str(process / "root")
        raise Unavailable(
            f"{self.name}: pool time needs to share memory with the host; "
            "use the namespace runtime, or a container engine of your own user on this machine"
        )

    def open_shell(self) -> Shell:
        """The caller's own, until the container is closed."""
        api = self._engine.client.api
        with engine_errors(f"opening a shell on {self.name}"):
            command = api.exec_create(self.id, self._argv, stdin=True)
            return self._shell_on(api.exec_start(command, socket=True))

    def _shell_on(self, stream: Any) -> Shell:
        return self._shells.enter_context(closing(Shell(stream)))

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
            raise HarnessError(f"{self.name} did not start: {one_line(err)}")

    def kill_everything(self) -> None:
        """But the first shell, and the one that does it: `kill` is built in."""
        with self._shell(_START_DEADLINE) as shell:
            shell.execute(["eval", KILL_EVERYTHING], b"", _START_DEADLINE)
            with self._lock:
                self._idle = [each for each in self._idle if each is self.first]

    def close(self) -> None:
        self._closed = True
        self._undo.close()
