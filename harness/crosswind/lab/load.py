"""How busy this machine is, which decides when a lab starts and whether its failure is believed."""

import os
from pathlib import Path

import filelock

from crosswind.system.cache import Cache
from crosswind.waiting.waits import ticks

#: Runnable tasks for each core.
_ROOMY, _OVERLOADED = 3, 25


def _tasks_per_core() -> tuple[float, float]:
    """Now, and over the last minute. A machine without /proc counts as idle."""
    try:
        minute, _, _, tasks, _ = Path("/proc/loadavg").read_text().split()
    except OSError:
        return 0, 0
    cores = os.cpu_count() or 1
    return int(tasks.partition("/")[0]) / cores, float(minute) / cores


def await_room(cache: Cache) -> None:
    """A lab spends its CPU as it starts, so on a busy machine starts are spaced out."""
    lock = filelock.FileLock(cache.subfolder("locks") / "lab-start")
    try:
        with lock.acquire(timeout=30):
            for _ in ticks(1 / (os.cpu_count() or 1)):
                if _tasks_per_core()[0] <= _ROOMY:
                    return
    except filelock.Timeout:
        # The holder may be stopped, and spacing is only a courtesy.
        return


def overload() -> str | None:
    """Why a missed deadline says nothing about HTCondor at the moment, if that is so."""
    if (load := _tasks_per_core()[1]) > _OVERLOADED:
        return f"the machine is overloaded, with {load:.0f} tasks to a core"
    return None
