"""Puts probe.c on a host, with the tables that tell it what to do, and reads what it marked."""

import struct
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from crosswind.model.functions import Function
from crosswind.probe.symbols import SHARED_PORT, Places
from crosswind.runtimes.host import Host
from crosswind.system import programs
from crosswind.system.cache import Cache, digest, file_digest

_SOURCE = Path(__file__).with_name("probe.c")
_FOLDER = "/var/lib/crosswind-probe"
_PRELOAD = "/etc/ld.so.preload"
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
        self._library = _compiled(cache)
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
        """The host's root is a writable layer, so the cached build does not change."""
        host.make_folders(_FOLDER)
        for file, table in self._tables.items():
            host.write(f"{_FOLDER}/{file}", table)
        host.write(f"{_FOLDER}/marks", bytes(len(self.functions)), 0o666)
        host.write(f"{_FOLDER}.so", self._library, 0o755)
        others = b""
        with suppress(FileNotFoundError):
            others = host.read(_PRELOAD)
        host.write(_PRELOAD, others + f"\n{_FOLDER}.so\n".encode())

    def called(self, host: Host) -> set[int]:
        """The positions in `functions` of those that the host's daemons have called."""
        marks = host.read(f"{_FOLDER}/marks")
        return {n for numbers in self._sharing.values() if marks[numbers[0]] for n in numbers}


def _compiled(cache: Cache) -> bytes:
    flags = ["-shared", "-fPIC", "-O1", "-U_FORTIFY_SOURCE", f'-DFOLDER="{_FOLDER}"']

    def make(folder: Path) -> dict[str, str]:
        compiler = programs.require("cc", "gcc libc6-dev")
        argv = [compiler, *flags, "-o", str(folder / "probe.so"), str(_SOURCE)]
        programs.run_to_completion(argv, "compiling the probe")
        return {"sha256": file_digest(folder / "probe.so")}

    recipe = f"probe-{digest(*flags, file_digest(_SOURCE))[:16]}"
    return (cache.get(recipe, make, needs=["probe.so"]).folder / "probe.so").read_bytes()
