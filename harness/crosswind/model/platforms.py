"""The platforms, and what HTCondor must report on each."""

from dataclasses import dataclass
from typing import Literal

PlatformName = Literal["linux-x86_64", "linux-i686", "windows-x86_64"]
#: `runtimes/catalogue.py` has the names.
RuntimeName = str


@dataclass(frozen=True)
class Platform:
    name: PlatformName
    family: Literal["linux", "windows"]
    #: `Arch` and `OpSys` in a slot ad.
    arch: str
    opsys: str
    #: What a job learns when it asks its kernel for the machine type.
    machine: str
    debian_arch: str | None = None

    def __str__(self) -> str:
        return self.name


LINUX_X86_64 = Platform("linux-x86_64", "linux", "X86_64", "LINUX", "x86_64", "amd64")
LINUX_I686 = Platform("linux-i686", "linux", "INTEL", "LINUX", "i686", "i386")
WINDOWS_X86_64 = Platform("windows-x86_64", "windows", "X86_64", "WINDOWS", "AMD64")

LINUX = (LINUX_X86_64, LINUX_I686)
PLATFORMS: dict[str, Platform] = {p.name: p for p in (*LINUX, WINDOWS_X86_64)}


@dataclass(frozen=True)
class Target:
    """What one repetition of a test is about."""

    platform: Platform
    #: Set when only the execute host under test leaves the run's own runtime.
    runtime: RuntimeName | None = None

    def __str__(self) -> str:
        return f"{self.platform}-{self.runtime}" if self.runtime else self.platform.name
