"""Lets `crosswind shell` find the labs that `crosswind up` and `--hold` keep running.

An entry counts only while its owner holds its lock: the pids in a dead one may be anyone's.
"""

import json
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import filelock

from crosswind.condor.node import Node
from crosswind.lab.lab import Lab
from crosswind.model.errors import HarnessError
from crosswind.runtimes.posix import PATH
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


def _shell(node: Node) -> list[str]:
    release = node.dialect.build.release_dir
    variables = {**node.dialect.environment, "PATH": f"{release}/bin:{release}/sbin:{PATH}"}
    return [*node.host.shell_command(), "env", *map("=".join, variables.items())]


def serve(lab: Lab, announce: Callable[[], None]) -> NoReturn:
    """Offers the lab's hosts to `crosswind shell`, until Ctrl-C interrupts it."""
    shells: Shells = {}
    for node in lab.nodes:
        with suppress(HarnessError):
            shells[node.name] = _shell(node)
    entry = lab.settings.supply.cache.subfolder("up") / f"{os.getpid()}.json"
    with _lock(entry):
        entry.write_text(json.dumps(shells))
        try:
            announce()
            while True:
                signal.pause()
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
