"""One host's view of pool time: the library that it preloads, and the page that the two share."""

import ctypes
import math
import mmap
import os
from contextlib import suppress
from pathlib import Path

from crosswind.model.platforms import LINUX_I686, Platform
from crosswind.runtimes import preloading
from crosswind.runtimes.host import Host
from crosswind.system.cache import Cache

_SOURCE = Path(__file__).with_name("clock.c")
#: At the top, so that no symbolic link of a build can lead from it to this machine's files.
_FOLDER = "/crosswind-clock"
_FLAGS = ("-nostdlib", "-ffreestanding", "-fno-stack-protector", f'-DFOLDER="{_FOLDER}"')


class _Page(ctypes.Structure):
    """The library's `struct page`."""

    _fields_ = (
        ("skipped", ctypes.c_double),
        ("skew", ctypes.c_double),
        ("due", ctypes.c_double),
        ("waits", ctypes.c_uint32),
        ("dropping", ctypes.c_uint32),
    )


def library(platform: Platform, cache: Cache) -> bytes:
    machine = ("-m32", "-march=i686") if platform == LINUX_I686 else ()
    return preloading.compiled(_SOURCE, [*_FLAGS, *machine], cache)


class Dial:
    def __init__(self, host: Host, platform: Platform, cache: Cache) -> None:
        """Programs that the host starts from now on are on pool time."""
        #: The host's files, as this machine sees them.
        self.root = host.local_root()
        host.make_folders(_FOLDER)
        host.write(f"{_FOLDER}/page", bytes(_Page()), 0o666)
        with Path(f"{self.root}{_FOLDER}/page").open("r+b") as file:
            shared = mmap.mmap(file.fileno(), 0)
        self.page = _Page.from_buffer(shared)
        self._bell = f"{self.root}{_FOLDER}/bell"
        os.mkfifo(self._bell)
        Path(self._bell).chmod(0o644)
        preloading.preload(host, f"{_FOLDER}/clock.so", library(platform, cache))

    def ring(self) -> None:
        """Has every program that waits look at the clock, and say again when it is due."""
        self.page.due = math.inf
        # The bell cannot be opened while nobody listens, or once the host is gone.
        with suppress(OSError):
            os.close(os.open(self._bell, os.O_WRONLY | os.O_NONBLOCK))
