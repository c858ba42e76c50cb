"""Follows a startd's log for claims that sit idle, which no single line shows."""

import re
from dataclasses import dataclass
from datetime import datetime

from crosswind.diagnose.entries import Entry
from crosswind.diagnose.layout import LogFile
from crosswind.diagnose.occurrences import Log

#: A claim that is idle for this many seconds is reported.
IDLE_CLAIM = 120
CHANGING, EXPIRED = "Changing ", "claim lease expired"

_MAX_SLOTS = 2000
_CHANGE = re.compile(r"Changing [a-z ]+: (\S+) -> (\S+)")
_SLOT = re.compile(r"(?:slot|vm)[\d_]+")
#: The activities from which a claimed slot goes idle.
_WORKING = ("Busy", "Cleaning", "Suspended")


@dataclass(frozen=True)
class Spell:
    """A time for which one slot was Claimed/Idle."""

    began: Entry
    ended: Entry
    seconds: float

    @property
    def expired(self) -> bool:
        return EXPIRED in self.ended.text


class _File:
    """An archive holds files in any order, so each is followed alone and they are joined later."""

    def __init__(self) -> None:
        #: What first happened to each slot, which ends a spell that an older file left open.
        self.opening: dict[str, Entry] = {}
        self.idle: dict[str, Entry] = {}
        self.restarted = False


class IdleClaims:
    """Of one log."""

    def __init__(self, log: Log, since: datetime | None) -> None:
        self.log, self._since = log, since
        self.count = 0
        self.longest: Spell | None = None
        self.first: Entry | None = None
        self.last: Entry | None = None
        #: A spell whose length depends on whether the dates have the day or the month first.
        self.in_doubt: tuple[Entry, Entry] | None = None
        self._files: dict[str, _File] = {}

    def restart(self, file: str) -> None:
        state = self._files.setdefault(file, _File())
        state.idle.clear()
        state.restarted = True

    def take(self, entry: Entry, message: str) -> bool:
        """Whether the entry was a change of state, or ended an idle claim."""
        if not (change := _CHANGE.search(message)) and EXPIRED not in message:
            return False
        state = self._files.get(entry.file) or self._files.setdefault(entry.file, _File())
        slot = named[0] if (named := _SLOT.search(message)) else ""
        if not state.restarted and len(state.opening) < _MAX_SLOTS:
            state.opening.setdefault(slot, entry)
        if began := state.idle.pop(slot, None):
            self._judge(began, entry)
        if change and _goes_idle(change[1], change[2]) and len(state.idle) < _MAX_SLOTS:
            state.idle[slot] = entry
        return bool(change or began)

    def end(self, files: list[LogFile]) -> None:
        """A claim that is still idle has been so until the log's last entry."""
        idle: dict[str, Entry] = {}
        for file in sorted(files, key=lambda each: each.age):
            state = self._files.get(file.name, _File())
            for slot in idle.keys() & state.opening.keys():
                self._judge(idle.pop(slot), state.opening[slot])
            idle = state.idle if state.restarted else idle | state.idle
        if last := self.log.last:
            for began in idle.values():
                self._judge(began, last)

    def _judge(self, began: Entry, ended: Entry) -> None:
        expired = EXPIRED in ended.text
        # Nearly every claim is idle for under a minute, which shows without parsing a date.
        if began.stamp[:-2] == ended.stamp[:-2] and not expired:
            return
        times = self.log.calendar.readings(ended.stamp)
        if self._since and times and max(times) < self._since:
            return
        spans = self.log.calendar.spans(began.stamp, ended.stamp)
        if len(spans) > 1 and spans[-1] >= IDLE_CLAIM:
            self.in_doubt = self.in_doubt or (began, ended)
        elif spans and (expired or spans[0] >= IDLE_CLAIM):
            self.count += 1
            self.first, self.last = self.first or began, ended
            if not self.longest or spans[0] > self.longest.seconds:
                self.longest = Spell(began, ended, spans[0])


def _goes_idle(old: str, new: str) -> bool:
    return new in ("Claimed", "Claimed/Idle") or (new == "Idle" and old in _WORKING)
