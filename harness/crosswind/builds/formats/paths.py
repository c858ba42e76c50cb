"""What any file of a user's build has to be before it is read: named in UTF-8, and with an end."""

import os
from pathlib import Path

from crosswind.model.errors import UsageError

MAX_GIB = 16


def check_name(label: str, name: str) -> None:
    """Names go into messages and the record of the run, which are UTF-8."""
    shown = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    if shown != name:
        raise UsageError(f"{label}: the name {shown} is not UTF-8; rename or remove it")


def typed_path(option: str, text: str) -> Path:
    check_name(option, text)
    # No shell expands the tilde in `--build=~/condor.deb`.
    return Path(os.path.expanduser(text))  # noqa: PTH111 - pathlib raises on an unknown user


def first_block(label: str, path: Path, max_gib: int = MAX_GIB) -> bytes:
    try:
        if path.stat().st_size > max_gib << 30:
            raise UsageError(f"{label}: past the limit of {max_gib} GiB; leave out debug symbols")
        if not path.is_file():
            kind = "a folder" if path.is_dir() else "a pipe or a device"
            raise UsageError(f"{label}: {kind}; give an ordinary file")
        with path.open("rb") as stream:
            return stream.read(512)
    except OSError as error:
        raise UsageError(f"{label}: {error.strerror}; check the path") from None
