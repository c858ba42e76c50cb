"""Puts whatever a test raises in Crosswind's own terms, which then decide its outcome."""

import traceback
from types import FrameType, TracebackType

import pytest

from crosswind.model.errors import HarnessError, Unavailable, Violation

#: An assertion in one of these is about the test or the harness, and says nothing of HTCondor.
_MACHINERY = ("crosswind.", "_pytest.", "pluggy.", "pytest_timeout", "xdist.")
_CHECKS = ("crosswind.suites.", "_pytest.raises", "_pytest.recwarn", "_pytest.python_api")


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", ""))


def _is_machinery(frame: FrameType) -> bool:
    return _module(frame).startswith(_MACHINERY) and not _module(frame).startswith(_CHECKS)


def translated(error: BaseException) -> BaseException:
    if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
        return Unavailable(str(error))
    if isinstance(error, Violation) or not isinstance(
        error, AssertionError | pytest.fail.Exception
    ):
        return error
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    raisers = [frame for frame in frames if _module(frame) != "_pytest.outcomes"]
    if raisers and _is_machinery(raisers[-1]):
        return HarnessError(f"{type(error).__name__}: {error}")
    return Violation(str(error) or "an assertion failed")


def up_to_the_test(trace: TracebackType | None) -> TracebackType | None:
    """Drops the harness's frames below the test's, so that --pdb stops in the test."""
    last, link = None, trace
    while link:
        last, link = last if _is_machinery(link.tb_frame) else link, link.tb_next
    if last:
        last.tb_next = None
    return trace
