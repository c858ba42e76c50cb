"""Brings evidence home from pytest-xdist workers on other machines."""

import io
import zipfile
from pathlib import Path

import pytest


class EvidenceSender:
    """In a remote worker. A test's evidence travels with its report."""

    def __init__(self, out: Path) -> None:
        self._out = out

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        results = getattr(report, "crosswind", None)
        if results and results[0]["evidence"]:
            packed = io.BytesIO()
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
                for path in (self._out / results[0]["evidence"]).rglob("*"):
                    archive.write(path, path.relative_to(self._out))
            vars(report)["crosswind_evidence"] = packed.getvalue()


class EvidenceReceiver:
    def __init__(self, out: Path) -> None:
        self._out = out

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if packed := vars(report).pop("crosswind_evidence", None):
            with zipfile.ZipFile(io.BytesIO(packed)) as archive:
                names = [name for name in archive.namelist() if name.startswith("evidence/")]
                archive.extractall(self._out, names)
