"""Whether anything runs on a host or a router, as the kernel has it."""

import os
from contextlib import suppress

#: Running or ready to run, and waiting for a disk.
_BUSY = (b"R", b"D")
#: Among the fields of /proc/PID/stat that follow the program's name.
_STATE, _THREADS = 0, 17


def is_busy(root: str) -> bool:
    """`root` has a /proc of its own PID namespace. One that is gone has nothing running."""
    with suppress(OSError):
        return any(_runs(f"{root}/proc/{pid}") for pid in _numbers(f"{root}/proc"))
    return False


def _numbers(folder: str) -> list[str]:
    # This is asked hundreds of times a second, and pathlib would double its cost.
    return [name for name in os.listdir(folder) if name.isdigit()]  # noqa: PTH208


def _runs(process: str) -> bool:
    try:
        fields = _stat(process)
        threads = _numbers(f"{process}/task") if fields[_THREADS] != b"1" else []
        states = [_stat(f"{process}/task/{each}")[_STATE] for each in threads]
    except (OSError, IndexError):
        # It has just ended, which wakes its parent.
        return True
    return any(state in _BUSY for state in (fields[_STATE], *states))


def _stat(task: str) -> list[bytes]:
    descriptor = os.open(f"{task}/stat", os.O_RDONLY)
    try:
        return os.read(descriptor, 1024).rpartition(b") ")[2].split(maxsplit=_THREADS + 1)
    finally:
        os.close(descriptor)
