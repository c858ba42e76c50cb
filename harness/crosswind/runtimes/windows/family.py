"""Tells Crosswind's processes from all the others on a machine, which it must never touch."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from crosswind.runtimes.host import Process
from crosswind.runtimes.windows.text import is_inside

#: A pid and a time of birth. Windows gives a pid to a new process at once.
Identity = tuple[int, int]

_TICKS_PER_SECOND = 10_000_000
_SCRIPT = re.compile(r'\s/c\s+"*([A-Za-z]:[^"]*?\.(?:bat|cmd))\b', re.IGNORECASE)


@dataclass(frozen=True)
class Sighting:
    process: Process
    born: int
    program: str

    @classmethod
    def from_row(cls, row: Sequence[str]) -> "Sighting":
        pid, parent, born, cpu, frozen = map(int, row[:5])
        program, command = row[5:]
        name = PureWindowsPath(program).stem
        process = Process(pid, parent, name, command, cpu / _TICKS_PER_SECOND, bool(frozen))
        return cls(process, born, program)

    @property
    def identity(self) -> Identity:
        return self.process.pid, self.born

    def runs_from(self, folder: str) -> bool:
        script = _SCRIPT.search(self.process.command) if self.process.name == "cmd" else None
        return is_inside(script[1] if script else self.program, folder)


def ours(
    everything: Sequence[Sighting], folders: Collection[str], known: Collection[Identity]
) -> list[Sighting]:
    """Those seen before, those that run from one of the folders, and their descendants."""
    found: dict[int, Sighting] = {}
    # Oldest first, so that a pid is taken for a parent only if it was born before the child.
    for each in sorted(everything, key=lambda each: each.born):
        if (
            each.identity in known
            or each.process.parent in found
            or any(map(each.runs_from, folders))
        ):
            found[each.process.pid] = each
    return [found[pid] for pid in sorted(found)]
