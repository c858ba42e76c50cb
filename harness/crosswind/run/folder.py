"""The folder that a run writes to."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import filelock

from crosswind.model import shipped
from crosswind.model.errors import UsageError
from crosswind.model.results import RESULTS_FILE

#: What a run would replace, whoever wrote it.
_REPLACED = (
    "junit.xml",
    "allure-results",
    "report.html",
    "summary.md",
    "comparison.md",
    "trials.md",
    "reach.json",
)
#: What a run writes.
_OURS = (
    RESULTS_FILE,
    *_REPLACED,
    "evidence",
    "allure.html",
    "allure-history",
    "baseline",
    "shrunk.toml",
    "test_shrunk.py",
)


def default_folder(here: Path) -> Path:
    top = shipped.CHECKOUT if shipped.CHECKOUT and here.is_relative_to(shipped.CHECKOUT) else here
    return top / "reports" / "runs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"


def _set_aside(folder: Path, names: Sequence[str]) -> None:
    if found := [name for name in names if (folder / name).exists()]:
        taken = [int(each.name) for each in folder.glob("earlier/*") if each.name.isdecimal()]
        aside = folder / "earlier" / str(max(taken, default=0) + 1)
        aside.mkdir(parents=True)
        for name in found:
            (folder / name).rename(aside / name)


def lock_folder(
    folder: Path, make_room: Callable[[], None] = lambda: None
) -> filelock.BaseFileLock:
    """Keeps other runs out while the lock lives."""
    lock = filelock.FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
        make_room()
    except filelock.Timeout:
        raise UsageError(f"--out: another run is writing to {folder}; choose another") from None
    except OSError as error:
        raise UsageError(f"--out: {folder}: {error.strerror}; choose another folder") from None
    return lock


def claim_folder(folder: Path) -> filelock.BaseFileLock:
    """Locks it, and moves the files in the way to `earlier/N`."""

    def make_room() -> None:
        _set_aside(folder, _OURS if (folder / RESULTS_FILE).exists() else _REPLACED)

    return lock_folder(folder, make_room)
