"""The paths that users type for their builds."""

import os
from pathlib import Path

from crosswind.model.errors import UsageError


def typed_path(option: str, text: str) -> Path:
    """The text goes into the record of the run, which is UTF-8."""
    if (shown := printable(text)) != text:
        raise UsageError(f"{option}: the name {shown} is not UTF-8; rename it")
    # No shell expands the tilde in `--build=~/condor.deb`.
    return Path(os.path.expanduser(text))  # noqa: PTH111 - pathlib raises on an unknown user


def printable(name: str | os.PathLike[str]) -> str:
    """A file's name, with an escape for each byte that is not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")
