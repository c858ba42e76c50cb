"""Follows a startd's log for claims that sit idle, which no single line shows."""

import re
from collections.abc import Callable

from crosswind.diagnose.reading import seconds_between, time_of
from crosswind.diagnose.sightings import MAX_KEYS, QUOTES, Piece, Quote, Sightings

#: A claim that is idle for this many seconds is reported.
IDLE_CLAIM = 120

_CHANGE = re.compile(rb"Changing [a-z ]+: (\S+) -> (\S+)")
_INTERRUPTION = re.compile(rb"claim lease expired| STARTING UP")
_SLOT = re.compile(rb"(?:slot|vm)[\d_]+")
_SAME_MINUTE = re.compile(rb"[\d/]+ \d\d:\d\d:")
#: The activities from which a claimed slot goes idle.
_WORKING = (b"Busy", b"Cleaning", b"Suspended")


class IdleClaims:
    """For one series of files, fed in order."""

    def __init__(self, sightings: Sightings) -> None:
        self._sightings = sightings
        #: For each idle slot, the line on which it went idle and a way to quote that.
        self._idle: dict[bytes, tuple[bytes, Callable[[], Quote]]] = {}
        self._last: Piece | None = None

    def feed(self, piece: Piece) -> None:
        self._last, data = piece, piece.data
        events = list(_CHANGE.finditer(data)) if b"Changing " in data else []
        if (events or self._idle) and (b"lease expired" in data or b" STARTING UP" in data):
            events = sorted([*events, *_INTERRUPTION.finditer(data)], key=re.Match.start)
        for event in events:
            self._take(piece, event)
        # Quoting now lets go of the piece.
        for slot, (line, quote) in list(self._idle.items()):
            if len(self._idle) > MAX_KEYS:
                del self._idle[slot]
            else:
                self._idle[slot] = (line, _constant(quote()))

    def _take(self, piece: Piece, event: re.Match[bytes]) -> None:
        if event[0] == b" STARTING UP":
            self._idle.clear()
            return
        at = event.start()
        line = piece.line(at)
        slot = named[0] if (named := _SLOT.search(line)) else b""
        expired = event.re is _INTERRUPTION
        if slot in self._idle:
            self._judge(slot, piece, at, line, expired=expired)
        elif expired:
            sighting = self._sightings.entry("lease expired", piece.log)
            sighting.count += 1
            sighting.quotes += [piece.quote(at)] if len(sighting.quotes) < QUOTES else []
        if not expired:
            old, new = event.groups()
            if new in (b"Claimed", b"Claimed/Idle") or (new == b"Idle" and old in _WORKING):
                self._idle[slot] = (line, lambda: piece.quote(at))

    def _judge(self, slot: bytes, piece: Piece, at: int, line: bytes, *, expired: bool) -> None:
        began, quote = self._idle.pop(slot)
        # Nearly every claim is idle for under a minute, which shows without parsing a date.
        if not expired and (minute := _SAME_MINUTE.match(began)) and line.startswith(minute[0]):
            return
        seconds = seconds_between(began, line) or 0
        if expired or seconds >= IDLE_CLAIM:
            found = self._sightings.entry("idle expired" if expired else "idle", piece.log)
            found.count += 1
            if not found.first or seconds > (found.seconds or 0):
                found.first, found.last, found.quotes = began, line, [quote(), piece.quote(at)]

    def end(self) -> None:
        """A claim that is still idle has been so until the log's last time stamp."""
        if (piece := self._last) and self._idle:
            tail = re.compile(rb"(?m)^.").finditer(piece.data, max(0, len(piece.data) - 8192))
            stamped = [each.start() for each in tail if time_of(piece.line(each.start()))]
            for slot in list(self._idle) if stamped else ():
                self._judge(slot, piece, stamped[-1], piece.line(stamped[-1]), expired=False)


def _constant(quote: Quote) -> Callable[[], Quote]:
    return lambda: quote
