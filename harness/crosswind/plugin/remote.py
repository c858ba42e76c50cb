"""pytest-xdist workers on other machines: sends them the arguments, and brings evidence home."""

import io
import shlex
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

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

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, config: pytest.Config, specs: Sequence[Any]) -> None:
        """xdist refuses an argument that is a path unless it copies it, but not one in addopts."""
        if not all(spec.popen for spec in specs):
            given = config.invocation_params
            early = [
                each for each in given.args if each.startswith(("--config-file=", "--rootdir="))
            ]
            addopts = shlex.join([*config.getini("addopts"), *given.args])
            config.invocation_params = pytest.Config.InvocationParams(
                args=[*early, "-o", f"addopts={addopts}"], plugins=given.plugins, dir=given.dir
            )

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if packed := vars(report).pop("crosswind_evidence", None):
            with zipfile.ZipFile(io.BytesIO(packed)) as archive:
                names = [name for name in archive.namelist() if name.startswith("evidence/")]
                archive.extractall(self._out, names)
