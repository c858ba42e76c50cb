"""One entry of a log: who wrote it, when, and what it says."""

import re
from typing import NamedTuple

from crosswind.condor.redaction import redact
from crosswind.diagnose.stamps import STAMP
from crosswind.model.results import QuotedLine

#: No more than this is read of one entry.
MAX_ENTRY = 4000

_ZONE = r"(?:Z|[+-]\d\d:?\d\d| [A-Z]{3,4}(?= ))?"
_SYSLOG = r" (?P<host>[\w.-]+) (?P<program>[\w./-]+)(?:\[\d+\]:|:| (?:\d+|-) \S+ -) "
#: HTCondor's own default, which is tried first for speed.
_USUAL = re.compile(r"(\d\d/\d\d/\d\d \d\d:\d\d:\d\d)(?:\.\d+)? (?![AP]M )")
_HEAD = re.compile(rf".{{0,60}}?(?P<stamp>{STAMP}){_ZONE}(?:{_SYSLOG})?")
#: Only syslog writes a month's name or a T, and so only there is the next word a host.
_SYSLOG_STAMP = re.compile(r"[A-Z][a-z]{2} +\d+ \d\d:\S+|\S+T\S+")


class Entry(NamedTuple):
    file: str
    line: int
    stamp: str
    text: str

    def quoted(self) -> QuotedLine:
        return QuotedLine(file=printable(self.file), line=self.line, text=printable(self.text))


def split(text: str) -> tuple[str, str, str] | None:
    """The stamp, the host if syslog names one, and the message. None for another program's."""
    if usual := _USUAL.match(text):
        return usual[1], "", text[usual.end() :]
    if not (head := _HEAD.match(text)):
        return "", "", text
    stamp, program = head["stamp"], head["program"]
    if not program or not ("condor" in program.lower() or _is_syslog(head)):
        return stamp, "", text[head.end("stamp") :]
    message = text[head.end() :]
    if inner := _USUAL.match(message):
        return stamp, head["host"], message[inner.end() :]
    return (stamp, head["host"], message) if "condor" in text.lower() else None


def _is_syslog(head: re.Match[str]) -> bool:
    return head[0].endswith("]: ") or bool(
        _SYSLOG_STAMP.fullmatch(head["stamp"]) and head["program"].islower()
    )


def printable(text: str, limit: int = 400) -> str:
    """Without secrets, and without control characters that a terminal would obey."""
    clean = re.sub(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", redact(text.strip()))
    return clean if len(clean) <= limit else f"{clean[:limit]}..."
