"""The folder that a run writes to."""

import os
import time
from pathlib import Path

import filelock

from crosswind.model import shipped
from crosswind.model.errors import UsageError
from crosswind.model.results import RESULTS_FILE

#: What a run writes.
_OURS = (
    RESULTS_FILE,
    "junit.xml",
    "allure-results",
    "evidence",
    "report.html",
    "allure.html",
    "allure-history",
    "summary.md",
    "baseline",
    "comparison.md",
    "trials.md",
    "shrunk.toml",
    "test_shrunk.py",
)


def default_folder(here: Path) -> Path:
    top = shipped.CHECKOUT if shipped.CHECKOUT and here.is_relative_to(shipped.CHECKOUT) else here
    return top / "reports" / "runs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"


def claim_folder(folder: Path) -> filelock.BaseFileLock:
    """Keeps other runs out while the lock lives. An earlier run's files move to `earlier/N`."""
    lock = filelock.FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
        if (folder / RESULTS_FILE).exists():
            aside = folder / "earlier" / str(len(list(folder.glob("earlier/*"))) + 1)
            aside.mkdir(parents=True, exist_ok=True)
            for name in _OURS:
                if (folder / name).exists():
                    (folder / name).rename(aside / name)
    except filelock.Timeout:
        raise UsageError(f"--out: another run is writing to {folder}; choose another") from None
    except OSError as error:
        raise UsageError(f"--out: {folder}: {error.strerror}; choose another folder") from None
    return lock
