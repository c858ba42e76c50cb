"""Lets `crosswind shell` find the labs that `crosswind up` keeps running.

An entry counts only while its owner holds its lock: the pids in a dead one may be anyone's.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from crosswind.system.cache import Cache

#: For each host, an argv that runs there the argv appended to it.
Shells = dict[str, list[str]]


def _lock(entry: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(entry.with_suffix(".lock"))


def _is_live(entry: Path) -> bool:
    try:
        with _lock(entry).acquire(blocking=False):
            return False
    except filelock.Timeout:
        return True


def _remove(entry: Path) -> None:
    for path in (entry, entry.with_suffix(".lock")):
        path.unlink(missing_ok=True)


@contextmanager
def registered(cache: Cache, shells: Shells) -> Iterator[None]:
    entry = cache.subfolder("up") / f"{os.getpid()}.json"
    with _lock(entry):
        entry.write_text(json.dumps(shells))
        try:
            yield
        finally:
            _remove(entry)


def live_shells(cache: Cache) -> Shells:
    """Where two labs have a host of one name, that of the newer."""
    entries = sorted(cache.folder.glob("up/*.json"), key=lambda entry: entry.stat().st_mtime)
    shells: Shells = {}
    for entry in filter(_is_live, entries):
        shells.update(json.loads(entry.read_text()))
    return shells


def remove_dead_entries(cache: Cache) -> list[Path]:
    dead = [entry for entry in cache.folder.glob("up/*.json") if not _is_live(entry)]
    for entry in dead:
        _remove(entry)
    return dead
