"""Checkout only: lets any `pytest` on PATH work here, by handing over to the one in `.venv`."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest

_HERE = Path(__file__).resolve().parent


def pytest_addoption(pluginmanager):
    if importlib.util.find_spec("crosswind"):
        return
    python = _HERE / ".venv" / "bin" / "python"
    if not python.exists() or Path(sys.prefix) == _HERE / ".venv":
        raise pytest.UsageError("Crosswind is not installed; run scripts/setup first")
    if capture := pluginmanager.get_plugin("capturemanager"):
        capture.stop_global_capturing()
    os.execv(python, [str(python), "-m", "pytest", *sys.argv[1:]])
