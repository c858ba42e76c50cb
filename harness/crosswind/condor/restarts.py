"""The restarts that a master has promised, and when it kept each promise."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from crosswind.condor.logs import LogLine

_PROMISE = re.compile(r"restarting (.+) in (\d+) seconds")


@dataclass(frozen=True)
class Restart:
    #: The program's path.
    program: str
    #: Seconds that the master said it would wait, and that it did. None while it still waits.
    promised: int
    waited: float | None


def parse_restarts(master_log: Sequence[LogLine]) -> list[Restart]:
    restarts = []
    for number, line in enumerate(master_log):
        if promise := _PROMISE.match(line.text):
            waits = (
                later.time - line.time
                for later in master_log[number:]
                if later.text.startswith("Started ") and f'"{promise[1]}' in later.text
            )
            restarts.append(Restart(promise[1], int(promise[2]), next(waits, None)))
    return restarts
