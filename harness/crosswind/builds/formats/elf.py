"""Which platform a Linux program or library is for."""

import struct

from crosswind.model.errors import UsageError
from crosswind.model.platforms import LINUX_I686, LINUX_X86_64, Platform

#: By the header's class and machine.
_PLATFORMS = {(2, 62): LINUX_X86_64, (1, 3): LINUX_I686}
_FOREIGN = {20: "ppc", 21: "ppc64", 22: "s390x", 40: "arm", 62: "x32", 183: "aarch64", 243: "riscv"}


def foreign_architecture(label: str, architecture: str) -> UsageError:
    return UsageError(
        f"{label}: built for {architecture}, a foreign architecture; give an x86_64 or i686 build"
    )


def elf_platform(label: str, header: bytes) -> Platform | None:
    """None for what is no ELF file. One for a machine that no lab has is refused."""
    if len(header) < 20 or not header.startswith(b"\x7fELF"):
        return None
    (machine,) = struct.unpack_from(">H" if header[5] == 2 else "<H", header, 18)
    if platform := _PLATFORMS.get((header[4], machine)):
        return platform
    raise foreign_architecture(label, _FOREIGN.get(machine, f"ELF machine {machine}"))
