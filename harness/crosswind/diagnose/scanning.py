"""One pass over each file, which keeps only what the findings will need."""

import re
from collections.abc import Hashable, Iterator
from datetime import datetime

from crosswind.diagnose import idle_claims
from crosswind.diagnose.archives import Skip
from crosswind.diagnose.causes import Causes
from crosswind.diagnose.ends import parse_end
from crosswind.diagnose.entries import MAX_ENTRY, Entry, split
from crosswind.diagnose.idle_claims import IdleClaims
from crosswind.diagnose.layout import LogFile, log_file
from crosswind.diagnose.occurrences import Log, Repeats, Tally
from crosswind.diagnose.reading import SAME_LINE, pieces
from crosswind.diagnose.recognising import Recogniser, sounds_like_error
from crosswind.diagnose.stamps import STAMP, Calendar, Order

_STARTING = ") STARTING UP"
#: A claim id begins with the address of its startd.
_LISTENING = ("ommand Socket at <", "ommand socket at <", "Received match <")
_DAEMON = re.compile(r"\((?:CONDOR_)?(\w+)\) STARTING UP")
_OWN_ADDRESS = re.compile(r"(?:DaemonCore: [Cc]ommand [Ss]ocket at|Received match) (<[^>]+>)")
_FOLLOWED = frozenset((_STARTING, *_LISTENING, idle_claims.CHANGING, idle_claims.EXPIRED))
#: How far a pattern with `{later}` looks past its entry, in bytes.
_LOOK_AHEAD = 1500
#: How many of a piece's last lines are searched for a time stamp.
_TAIL = 500
_STAMP = re.compile(STAMP.encode())
_COMPLAINT = re.compile(r"\W*(?:ERROR|Error|Failed)\b")


class Scan:
    def __init__(self, causes: Causes, since: datetime | None, order: Order | None) -> None:
        self.tally = Tally()
        self.logs: dict[tuple[str, str], Log] = {}
        self.claims: dict[Log, IdleClaims] = {}
        #: The files that had a time stamp, a sign or an error in them.
        self.files: list[LogFile] = []
        #: For each log, an entry that was kept though it may be from before `since`.
        self.undated: dict[Log, Entry] = {}
        self._recogniser = Recogniser(causes, sorted(_FOLLOWED))
        self._since, self._order = since, order
        self._calendars: dict[str, Calendar] = {}

    def read(self, name: str, blocks: Iterator[bytes]) -> None:
        file, lines = log_file(name), 0
        calendar = self._calendars.setdefault(file.series, Calendar(self._order))
        for number, piece in enumerate(pieces(blocks)):
            calendar.learn(piece)
            has_signs = self._read_piece(file, piece, lines)
            lines += piece.count(b"\n") - piece.count(SAME_LINE)
            has_stamps = self._note_end(file, piece, lines)
            if number == 0:
                if not has_signs and not has_stamps:
                    raise Skip("no time stamp and no message of HTCondor's in it")
                self.files.append(file)

    def end(self) -> None:
        for log, claims in self.claims.items():
            claims.end([file for file in self.files if file.series == log.series])

    def _log(self, file: LogFile, host: str) -> Log:
        key = (host or file.host, file.series)
        if key not in self.logs:
            self.logs[key] = log = Log(*key, self._calendars[file.series])
            self.claims[log] = IdleClaims(log, self._since)
        return self.logs[key]

    def _read_piece(self, file: LogFile, piece: bytes, lines_before: int) -> bool:
        """A failure repeats itself word for word, so each wording is matched only once."""
        wordings: dict[Hashable, tuple[Log, str, str, list[str], Repeats]] = {}
        line, counted, shares_lines = lines_before + 1, 0, b"\r" in piece
        for start, end, needles in self._recogniser.candidates(piece):
            line += piece.count(b"\n", counted, start)
            line -= shares_lines and piece.count(SAME_LINE, counted, start)
            counted = start
            text = piece[start : min(end, start + MAX_ENTRY)].decode(errors="replace").rstrip()
            if not (parts := split(text)):
                continue
            stamp, host, message = parts
            log, entry = self._log(file, host), Entry(file.name, line, stamp, text)
            if not _FOLLOWED.isdisjoint(needles) and self._follow(log, entry, message):
                continue
            if self._since and self._is_old(log, entry, self._since):
                continue
            ahead = self._recogniser.looks_ahead(needles)
            key = (log, message, start if ahead else None)
            if known := wordings.get(key):
                known[-1].last = entry
                known[-1].count += 1
            else:
                following = piece[end : end + _LOOK_AHEAD * ahead].decode(errors="replace")
                wordings[key] = (log, message, following, needles, Repeats(entry, entry))
        return any([self._tally(file, *each) for each in wordings.values()])  # noqa: C419

    def _tally(
        self, file: LogFile, log: Log, message: str, following: str, needles: list[str], at: Repeats
    ) -> bool:
        recogniser = self._recogniser
        if recogniser.is_harmless(message):
            return False
        found = recogniser.recognise(message, following.replace("\r", ""), needles, file.name)
        if found:
            self.tally.add_sign(found[0], log, found[1], at)
        # Any text can have the word "error" in it. A tool's complaint begins with it.
        is_error = sounds_like_error(needles) and (at.first.stamp or _COMPLAINT.match(message))
        if is_error:
            self.tally.add_error(log.host, message, found[0].cause.name if found else "", at)
        return bool(found or is_error)

    def _follow(self, log: Log, entry: Entry, message: str) -> bool:
        """Takes the entries that tell a log's story, and are no sign by themselves."""
        if _STARTING in message and (started := _DAEMON.search(message)):
            log.daemon, log.started, log.starts = started[1].lower(), entry.stamp, log.starts + 1
            self.claims[log].restart(entry.file)
        elif " <" in message and (own := _OWN_ADDRESS.search(message)):
            log.address = parse_end(own[1])
        else:
            return self.claims[log].take(entry, message)
        return False

    def _is_old(self, log: Log, entry: Entry, since: datetime) -> bool:
        old = [time < since for time in log.calendar.readings(entry.stamp)]
        if not old or any(old) != all(old):
            self.undated.setdefault(log, entry)
        return bool(old) and all(old)

    def _note_end(self, file: LogFile, piece: bytes, lines: int) -> bool:
        """Keeps the last entry with a stamp, for each host among the piece's last entries."""
        ended: set[Log] = set()
        for raw in reversed(piece.rsplit(b"\n", _TAIL)[-_TAIL:-1]):
            lines += raw.endswith(b"\r")
            text = raw[:MAX_ENTRY].decode(errors="replace")
            stamp, host, _ = split(text) or ("", "", "")
            if stamp and (log := self._log(file, host)) not in ended:
                ended.add(log)
                log.ends[file] = Entry(file.name, lines, stamp, text)
                if not host:
                    break
            lines -= 1
        return bool(ended or _STAMP.search(piece, 0, 8192))
