"""Finds log files under any name, and reads them in bounded pieces."""

import codecs
import gzip
import os
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

_CHUNK = 1 << 20
#: What a run writes beside its logs. Some of these quote the logs.
_NOT_LOGS = re.compile(
    r"(results|ads)\.json|history\.jsonl|(config|processes|missing)\.txt|junit\.xml|summary\.md"
    r"|(report|allure)\.html|allure-(results|history)|\..*"
)
_ROTATED = re.compile(r"(.*?)(?:[.-](old|\d+|\d{8}T\d{6}))?(?:\.gz)?")
_STAMP = re.compile(
    rb"(?:(\d{4})-)?(\d\d?)[/-](\d\d?)(?:/(\d{4}|\d\d))?[ T]+(\d\d?):(\d\d):(\d\d(?:\.\d+)?)"
    rb"|^\(?(1\d{9}(?:\.\d+)?)\)? "
)
#: Stands in where a time stamp has none. It is a leap year, so that 2/29 is a date.
_NO_YEAR = 2000
_YEAR = 366 * 86400


@dataclass(frozen=True)
class LogFile:
    path: Path
    #: Relative to the folder that is being diagnosed.
    name: str
    #: The folder that it is in. Empty in a flat layout.
    host: str
    #: The same for a log and its rotated forerunners.
    series: str


def find_logs(top: Path) -> list[LogFile]:
    """Each series comes oldest first."""
    if top.is_file():
        return [LogFile(top, top.name, "", top.name)]
    found = []
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if not _NOT_LOGS.fullmatch(name)]
        for name in names:
            path = Path(folder, name)
            if path.is_file() and not _NOT_LOGS.fullmatch(name):
                relative = path.relative_to(top)
                stem, age = _rotation(name)
                places = [part for part in relative.parts[:-1] if part not in ("log", "logs")]
                host = places[0] if places else ""
                series = str(relative.with_name(stem))
                found.append((series, age, LogFile(path, str(relative), host, series)))
    return [log for *_, log in sorted(found, key=lambda each: (each[0], each[1], each[2].name))]


def _rotation(name: str) -> tuple[str, tuple[int, int]]:
    rotated = _ROTATED.fullmatch(name)
    stem, mark = (rotated[1] or name, rotated[2]) if rotated else (name, None)
    if mark is None or mark == "old":
        return stem, (2 if mark is None else 1, 0)
    number = int(mark.replace("T", ""))
    # A date counts up towards the present, and a logrotate number counts down.
    return stem, (0, number if len(mark) >= 8 else -number)


def chunks(path: Path) -> Iterator[bytes]:
    """Whole lines, about a megabyte at a time. A damaged archive raises `OSError` at the damage."""
    rest = b""
    try:
        for block in _blocks(path):
            lines, newline, rest = (rest + block).rpartition(b"\n")
            if newline:
                yield lines + newline
            elif len(rest) > _CHUNK:
                yield rest
                rest = b""
    except (EOFError, zlib.error) as error:
        raise OSError(f"damaged: {error}") from None
    if rest:
        yield rest + b"\n"


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as raw:
        zipped = raw.peek(2).startswith(b"\x1f\x8b")
        stream = gzip.GzipFile(fileobj=raw) if zipped else raw
        block = stream.read1(_CHUNK)
        # Windows tools save excerpts as UTF-16.
        wide = block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        decode = codecs.getincrementaldecoder("utf-16")("replace").decode
        if not wide and block[:512].count(0) > 8 and block[:512].strip(b"\0"):
            return
        while block:
            yield decode(block).encode() if wide else block
            block = stream.read1(_CHUNK)


def time_of(line: bytes) -> float | None:
    """Seconds since the epoch, taking the log's clock for UTC."""
    if not (stamp := _STAMP.search(line, 0, 60)):
        return None
    if stamp[8]:
        return float(stamp[8])
    year = int(stamp[1] or stamp[4] or _NO_YEAR)
    try:
        day = datetime(year + 2000 * (year < 100), int(stamp[2]), int(stamp[3]), tzinfo=UTC)
    except ValueError:
        return None
    return day.timestamp() + int(stamp[5]) * 3600 + int(stamp[6]) * 60 + float(stamp[7])


def seconds_between(earlier: bytes, later: bytes) -> float | None:
    """Of two lines. Stamps without a year may run over New Year."""
    start, end = time_of(earlier), time_of(later)
    if start is None or end is None:
        return None
    return end - start + _YEAR * (end - start < -_YEAR / 2)
