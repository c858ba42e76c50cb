"""What a scan keeps of the logs, in memory that does not grow with their size."""

import re
from collections import Counter
from dataclasses import dataclass, field

from crosswind.condor.redaction import redact
from crosswind.diagnose.reading import LogFile, seconds_between

QUOTES = 2
MAX_KEYS = 2000
_MAX_LINE = 2000


@dataclass(frozen=True)
class Quote:
    file: str
    line: int
    text: str


@dataclass
class Sighting:
    """All the lines of one log series that show one sign with the same details."""

    kind: str
    host: str
    series: str
    details: tuple[str, ...]
    count: int = 0
    quotes: list[Quote] = field(default_factory=list)
    first: bytes = b""
    last: bytes = b""

    @property
    def seconds(self) -> float | None:
        return seconds_between(self.first, self.last)


@dataclass(frozen=True)
class Piece:
    """Part of a file."""

    log: LogFile
    data: bytes
    lines_before: int

    def line(self, at: int) -> bytes:
        start = self.data.rfind(b"\n", max(0, at - _MAX_LINE), at) + 1 or max(0, at - _MAX_LINE)
        return self.data[start : at + _MAX_LINE].partition(b"\n")[0]

    def quote(self, at: int) -> Quote:
        text = _printable(self.line(at))
        number = self.lines_before + self.data.count(b"\n", 0, at) + 1
        return Quote(self.log.name, number, text if len(text) <= 400 else f"{text[:400]}...")


class Sightings:
    def __init__(self) -> None:
        self._all: dict[tuple[str, str, tuple[bytes | None, ...]], Sighting] = {}
        self._kinds: Counter[str] = Counter()

    def entry(self, kind: str, log: LogFile, details: tuple[bytes | None, ...] = ()) -> Sighting:
        """Past the limit for its kind, a new entry is not kept."""
        key = (kind, log.series, details)
        if key in self._all:
            return self._all[key]
        if self._kinds[kind] >= MAX_KEYS:
            return Sighting(kind, log.host, log.series, (), quotes=[Quote("", 0, "")] * QUOTES)
        self._kinds[kind] += 1
        words = tuple(_printable((each or b"")[:200]) for each in details)
        return self._all.setdefault(key, Sighting(kind, log.host, log.series, words))

    def of(self, *kinds: str, host: str | None = None) -> list[Sighting]:
        return [s for s in self._all.values() if s.kind in kinds and host in (None, s.host)]


def _printable(text: bytes) -> str:
    """Without secrets, and without control characters that a terminal would obey."""
    clean = redact(text.decode(errors="replace").strip("\ufeff\r "))
    return re.sub(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]", "\ufffd", clean)
