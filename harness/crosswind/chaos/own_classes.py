"""Imports the files that hold a user's own faults, workloads and invariants."""

import importlib
import sys
from pathlib import Path

from crosswind.model.errors import UsageError


def load(file: Path) -> None:
    """Under its own name and with its neighbours in reach, as a test beside it would import it."""
    if file.suffix != ".py" or "." in file.stem:
        raise UsageError(f"--load: {file} is not a Python module; give a file such as campus.py")
    sys.path.append(str(file.resolve().parent))
    try:
        module = importlib.import_module(file.stem)
    except Exception as error:  # noqa: BLE001 - whatever it raises is a mistake in the user's file
        said = " ".join(f"{type(error).__name__}: {error}".split())
        raise UsageError(f"--load: {file} cannot be imported: {said}") from None
    if Path(getattr(module, "__file__", None) or "").resolve() != file.resolve():
        raise UsageError(f"--load: another module is called {file.stem}; rename {file}")
