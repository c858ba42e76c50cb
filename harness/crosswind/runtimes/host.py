"""The interface that every runtime gives a host."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from crosswind.model.errors import HarnessError
from crosswind.model.variants import Network as Stack
from crosswind.runtimes.addresses import Family, addresses_on
from crosswind.runtimes.controls import Controls

DEADLINE = 60.0

Signal = Literal["KILL", "TERM", "QUIT", "HUP", "STOP", "CONT", "SEGV"]
#: How an attempt to connect ended: errno 0, 111, 113, or no answer.
Dialled = Literal["connected", "refused", "unreachable", "silent"]


@dataclass(frozen=True)
class Completed:
    argv: Sequence[str]
    status: int
    stdout: str
    stderr: str

    def __str__(self) -> str:
        said = " ".join((self.stderr.strip() or self.stdout.strip()).split())
        return f"`{shlex.join(self.argv)}` exited {self.status}: {said[:400]}"


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    #: The program's file name, without folder or `.exe`.
    name: str
    command: str
    cpu_seconds: float
    stopped: bool = False


@dataclass(frozen=True)
class Socket:
    """A listening TCP socket or a bound UDP one."""

    protocol: str
    address: str
    port: int


class Host(ABC):
    """Paths use forward slashes on every platform. A lost host raises `HarnessError`."""

    name: str
    #: Its address on the fabric. That is the IPv4 one, unless it has none.
    address: str
    stack: Stack = "ipv4"
    #: A folder that belongs to Crosswind, for its HTCondor instance.
    home: str
    #: A second one, which stays writable when the disk of `home` is filled.
    scratch: str
    #: The ordinary account that submits jobs, and the one that HTCondor's files belong to.
    #: None stands for the account that Crosswind itself uses on the host.
    user: str | None
    service_user: str | None
    controls: Controls
    #: How many times as long its daemons may take to start.
    slowness = 1

    @property
    def addresses(self) -> tuple[str, ...]:
        """One for each family that it has."""
        return addresses_on(self.stack, self.address)

    @abstractmethod
    def run(
        self,
        argv: Sequence[str],
        *,
        deadline: float = DEADLINE,
        user: str | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
    ) -> Completed:
        """Runs a program once, never twice. Past the deadline it dies: `DeadlineExceeded`."""

    def check(self, *argv: str) -> str:
        """The output of a command of Crosswind's own, which has to succeed."""
        done = self.run(argv)
        if done.status != 0:
            raise HarnessError(f"{self.name}: {done}")
        return done.stdout

    @abstractmethod
    def spawn(self, argv: Sequence[str], *, output: str, env: Mapping[str, str]) -> int:
        """Leaves a program running, with both streams appended to `output`. Returns its pid."""

    @abstractmethod
    def read(self, path: str, offset: int = 0) -> bytes:
        """Raises `FileNotFoundError` for a file that is not there."""

    @abstractmethod
    def write(self, path: str, data: bytes, mode: int = 0o644) -> None: ...

    @abstractmethod
    def list_folder(self, path: str) -> list[str]:
        """Sorted names. Raises `FileNotFoundError` for a folder that is not there."""

    @abstractmethod
    def make_folders(self, *paths: str, mode: int = 0o755, owner: str | None = None) -> None: ...

    @abstractmethod
    def remove(self, path: str) -> None:
        """A file or a whole folder. One that is not there is no error."""

    @abstractmethod
    def processes(self) -> list[Process]:
        """Live processes, and never those of an HTCondor that Crosswind did not start."""

    @abstractmethod
    def signal(self, pid: int, signal: Signal) -> None:
        """Raises `ProcessLookupError` for a process that is gone."""

    @abstractmethod
    def sockets(self) -> list[Socket]: ...

    @abstractmethod
    def dial(self, address: str, port: int, seconds: float = 2) -> Dialled:
        """Opens a TCP connection and closes it again. `seconds` without an answer are silence."""

    @abstractmethod
    def resolve(self, name_or_address: str, family: Family | None = None) -> str | None:
        """A name's address, or an address's name, as this host's resolver has it.

        Without a `family`, the address is of the same one as the host's own.
        """

    @abstractmethod
    def close(self) -> None:
        """Ends everything that Crosswind started here. May be called twice."""

    def shell_command(self) -> list[str]:
        """An argv for this machine that runs, on the host, the argv appended to it."""
        raise HarnessError(f"{self.name}: this runtime offers no shell")

    def local_root(self) -> str:
        """A path of this machine that leads to the host's files, if they share a kernel."""
        raise HarnessError(f"{self.name} has a kernel of its own")

    def exists(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        try:
            return name in self.list_folder(folder or "/")
        except FileNotFoundError:
            return False
