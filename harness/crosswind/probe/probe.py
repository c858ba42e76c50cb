"""Puts probe.c on a host, with the tables that tell it what to do, and reads what it marked."""

import struct
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from crosswind.model.functions import Function
from crosswind.probe.symbols import SHARED_PORT, Places
from crosswind.runtimes import preloading
from crosswind.runtimes.host import Host
from crosswind.system.cache import Cache

_SOURCE = Path(__file__).with_name("probe.c")
_FOLDER = "/var/lib/crosswind-probe"
_FLAGS = ("-U_FORTIFY_SOURCE", f'-DFOLDER="{_FOLDER}"')
#: The probe's `struct entry`.
_ENTRY = struct.Struct("<QI?3x")


class Probe:
    def __init__(
        self,
        functions: Mapping[Function, Places],
        cache: Cache,
        watching: bool,
        knocked_out: Collection[Function],
    ) -> None:
        self.functions = list(functions)
        self.watching = watching
        self._library = preloading.compiled(_SOURCE, _FLAGS, cache)
        #: The functions that begin at each place. A linker may fold like functions into one.
        self._sharing: dict[tuple[str, int], list[int]] = defaultdict(list)
        for number, places in enumerate(functions.values()):
            for place in places:
                self._sharing[place].append(number)
        # Even an empty table tells the probe that a program is a daemon, and not a tool.
        self._tables = {file: b"" for file, _ in self._sharing} | {SHARED_PORT: b""}
        for (file, address), numbers in self._sharing.items():
            disabled = any(self.functions[number] in knocked_out for number in numbers)
            if disabled or watching:
                self._tables[file] += _ENTRY.pack(address, numbers[0], disabled)

    def lay(self, host: Host) -> None:
        host.make_folders(_FOLDER)
        for file, table in self._tables.items():
            host.write(f"{_FOLDER}/{file}", table)
        host.write(f"{_FOLDER}/marks", bytes(len(self.functions)), 0o666)
        preloading.preload(host, f"{_FOLDER}.so", self._library)

    def called(self, host: Host) -> set[int]:
        """The positions in `functions` of those that the host's daemons have called."""
        marks = host.read(f"{_FOLDER}/marks")
        return {n for numbers in self._sharing.values() if marks[numbers[0]] for n in numbers}
