"""Reads a stream in bounded pieces, in which each entry of the log is one line of UTF-8."""

import codecs
import contextlib
import itertools
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from crosswind.diagnose.archives import Skip
from crosswind.diagnose.stamps import STAMP
from crosswind.model.encoding import encoding_of

PIECE = 1 << 20
#: Parts two entries that share a line of the file, and so does not count as a line's end.
SAME_LINE = b"\r\n"

_HOLE = bytes(8)
#: The first choice is there for speed: it is how nearly every line begins.
_STAMPED = rf"\d\d/\d\d/\d\d \d|[^\n]{{0,60}}?(?:{STAMP})".encode()
_UNSTAMPED_LINES = re.compile(rb"\n(?!%s|\Z)[^\n]*(?:\n(?!%s|\Z)[^\n]*)*" % (_STAMPED, _STAMPED))
_BEGINS = re.compile(rb"\s*$|\.\.\.$|ERROR\b|Error:|WARNING\b|-- |\S*[$#] | *\d+\.\d+ +[a-z]")
_GOES_ON = re.compile(rb"[\s(<]|[A-Z_]+:\d+:")
_MAIL_QUOTES = re.compile(rb"(?m)^(?: ?>)+ ?")
_RUN_TOGETHER = re.compile(rb"(?<=[^\s:\]])(?<!touched) +(?=\d\d?/\d\d?(?:/\d+)? \d\d:\d\d:\d\d)")
_JOURNAL_JSON = re.compile(rb'(?m)^\{.*"MESSAGE".*')


def pieces(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Lines keep their numbers: an entry that was wrapped is followed by empty lines."""
    for number, text in enumerate(_whole_lines(_utf8(blocks))):
        # Only a short text can have been through a mail program or a web page.
        if number == 0 and len(text) < PIECE // 2:
            text = _MAIL_QUOTES.sub(b"", text.replace("\xa0".encode(), b" "))
            text = _RUN_TOGETHER.sub(SAME_LINE, re.sub(rb" \n", b"\n", text))
        if text.startswith(b"{"):
            text = _JOURNAL_JSON.sub(_as_syslog, text)
        yield _UNSTAMPED_LINES.sub(_unwrapped, b"\n" + text)[1:]


def _utf8(reads: Iterator[bytes]) -> Iterator[bytes]:
    """A crash or a copy-and-truncate rotation leaves a hole of NULs, which is stepped over."""
    blocks: Iterator[bytes] = filter(None, (each.replace(_HOLE, b"") for each in reads))
    if not (head := next((each for each in blocks if each.strip(b"\0")), b"")):
        raise Skip("empty")
    encoding = encoding_of(head)
    blocks = itertools.chain([head.removeprefix(codecs.BOM_UTF8)], blocks)
    # HTCondor's own words are ASCII, so only UTF-16 has to be converted before it is searched.
    if encoding and encoding.startswith("utf_16"):
        blocks = (text.encode() for text in codecs.iterdecode(blocks, encoding, "replace"))
    line_end = b"\n" if b"\r" in head and b"\n" not in head else b""
    return (block.replace(b"\r", line_end).replace(b"\0", b"") for block in blocks)


def _whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    held = bytearray()
    try:
        for block in blocks:
            held += block
            if len(held) >= PIECE:
                end = _last_entry(held)
                yield bytes(held[:end])
                del held[:end]
    except Exception:
        # What came before the damage is still worth reading.
        if held:
            yield bytes(held) + b"\n"
        raise
    if held:
        yield bytes(held.removesuffix(b"\n")) + b"\n"


def _last_entry(text: bytearray) -> int:
    """Where to cut, so that the lines of one entry stay together."""
    starts = re.compile(rb"\n(?=%s)" % _STAMPED).finditer(text, len(text) - 4096)
    return max((each.end() for each in starts), default=text.rfind(b"\n") + 1 or len(text))


def _unwrapped(unstamped: re.Match[bytes]) -> bytes:
    """Joins each of these lines to the entry above it, unless it begins a message of its own."""
    out: list[bytes] = []
    joined, above, under_stamp = 0, b"", unstamped.start() > 0
    for line in unstamped[0].split(b"\n")[1:]:
        # A tool's messages have no stamps, so only their shape shows where one was wrapped.
        wrapped = 40 < len(above) <= 80 and not line[:1].isupper() and not above.endswith(b".")
        goes_on = under_stamp or (above and (wrapped or _GOES_ON.match(line)))
        if goes_on and not _BEGINS.match(line):
            out.append(b" " + line.strip())
            joined += 1
        else:
            out.append(b"\n" * (joined + 1) + line)
            joined, under_stamp = 0, False
        above = line.strip()
    return b"".join(out) + b"\n" * joined


def _as_syslog(line: re.Match[bytes]) -> bytes:
    """A line of `journalctl -o json`."""
    with contextlib.suppress(ValueError, KeyError, TypeError, OverflowError):
        entry = json.loads(line[0])
        time = datetime.fromtimestamp(int(entry["__REALTIME_TIMESTAMP"]) // 10**6, UTC)
        program = entry.get("SYSLOG_IDENTIFIER", "condor")
        text = f"{time.isoformat()} {entry['_HOSTNAME']} {program}[0]: {entry['MESSAGE']}"
        return " ".join(text.split()).encode(errors="replace")
    return line[0]
