"""What differs between running HTCondor on POSIX and on Windows."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Literal

from crosswind.builds.build import Build
from crosswind.runtimes.host import Host

#: What can befall a connection. A firewall answers for a host that is "unreachable", while with
#: "no route" the packet never leaves.
NetworkError = Literal["refused", "reset", "timed out", "unreachable", "no route"]


class Dialect(ABC):
    """Crosswind's instance lives in `host.home`: `log`, `spool`, `execute` and `config.d`."""

    #: Of a program's file in `programs/`.
    suffix: str
    #: The number that this host's daemons log after `errno`.
    errno: Mapping[NetworkError, int]
    #: Where its shared port daemon listens, unless a test says otherwise.
    port = 9618

    def __init__(self, host: Host, build: Build) -> None:
        self.host = host
        self.build = build
        self.config_file = f"{host.home}/condor_config"

    @property
    def environment(self) -> dict[str, str]:
        """For daemons and tools."""
        return {"CONDOR_CONFIG": self.config_file}

    def prepare(self) -> None:
        """Makes the instance's folders. A dialect also installs HTCondor, if need be."""
        host, home = self.host, self.host.home
        own = [f"{home}/{name}" for name in ("log", "spool", "execute", "config.d")]
        host.make_folders(*own, owner=host.service_user)
        host.make_folders(f"{home}/passwords.d", f"{home}/tokens.d", mode=0o700)
        host.make_folders(f"{host.scratch}/jobs", f"{host.scratch}/submit", mode=0o1777)
        # Hooks run from here with HTCondor's privileges, so no other account may write to it.
        host.make_folders(f"{host.scratch}/programs")

    @abstractmethod
    def knobs(self) -> dict[str, Any]:
        """Where the build and the instance are, and what keeps it off the rest of the machine."""

    def in_config(self, path: str) -> str:
        """A path in `host.scratch` as a knob's value has to spell it."""
        return path

    @abstractmethod
    def tool(self, name: str) -> str:
        """The path of a program such as `condor_status`."""

    @abstractmethod
    def start(self) -> None:
        """Starts the master, without waiting for it."""

    @abstractmethod
    def request_stop(self, *, fast: bool) -> None:
        """Asks the master to stop as the system would, without waiting for it."""
