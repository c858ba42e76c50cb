"""Finds the files under the paths that were given, and accounts for each one that it leaves."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from crosswind.diagnose.archives import Opener, Skipped

STANDARD_INPUT = Path("-")
#: What a run writes beside its logs. Some of these quote the logs.
_RECORDS = re.compile(
    r"(results|ads)\.json|history\.jsonl|(config|processes|missing)\.txt|junit\.xml|summary\.md"
    r"|(report|allure)\.html|allure-(results|history)"
)


def why_not_read(name: str) -> str | None:
    """For a file or folder that was come across, and not asked for by name."""
    if name.startswith("."):
        return "hidden"
    return "one of Crosswind's own records" if _RECORDS.fullmatch(name) else None


def files_under(paths: Sequence[Path]) -> Iterator[tuple[str, Opener] | Skipped]:
    """Files are named from the folder that all the paths share. Links are followed."""
    whole = [Path(os.path.normpath(each.absolute())) for each in paths if each != STANDARD_INPUT]
    if len(whole) < len(paths):
        yield "-", lambda: nullcontext(sys.stdin.buffer)
    seen: dict[tuple[int, int], str] = {}
    folders = [path if path.is_dir() else path.parent for path in whole]
    for path in whole:
        yield from _walk(path, Path(os.path.commonpath(folders)), seen, asked=True)


def _walk(
    path: Path, top: Path, seen: dict[tuple[int, int], str], *, asked: bool = False
) -> Iterator[tuple[str, Opener] | Skipped]:
    name = str(path.relative_to(top))
    if not asked and (reason := why_not_read(path.name)):
        yield Skipped(name, reason)
        return
    try:
        status = path.stat()
        # What a link leads to is read under its own name, if that is here too.
        inside = sorted(path.iterdir(), key=lambda p: (p.is_symlink(), p)) if path.is_dir() else []
    except OSError as error:
        yield Skipped(name, str(error.strerror), unreadable=True)
        return
    if (identity := (status.st_dev, status.st_ino)) in seen:
        yield Skipped(name, f"already read as {seen[identity]}")
        return
    seen[identity] = name
    if path.is_dir():
        for each in inside:
            yield from _walk(each, top, seen)
    elif path.is_file() or asked:
        yield name, lambda: path.open("rb")
    else:
        yield Skipped(name, "a socket, a pipe or a device")
