"""The two small notations of a causes file: patterns that match messages, and summaries."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass

from crosswind.model.files import suggest

_KINDS = "collector|negotiator|schedd|startd|starter|shadow|master|daemon|host|server"
#: A name, an address, or a name and then an address in angle brackets.
_END = (
    rf"(?:(?i:(?:local |the )?(?:condor_)?(?:{_KINDS})) (?:at )?)?"
    r"(?:(?:[\w.@:-]+ )?\(?<[^<>]*>\)?|[\w.@:\[\]-]*[\w\]](?:\?\S+)?)"
)
_WORD = r"[^\s,;]*[^\s,;:.]"
_TEXT = r"[^\n]*?"
#: What each field matches. Those that are not kept only stand for text that varies.
_KEPT = {
    **dict.fromkeys(("peer", "caller", "origin"), _END),
    **dict.fromkeys(("daemon", "subject", "user", "reason", "detail"), _TEXT),
    **dict.fromkeys(("command", "level", "errno"), r"\w+"),
}
_NOT_KEPT = {"number": r"-?\d+(?:\.\d+)?", "word": _WORD}
#: Worked out from the fields above, or from the log.
_DERIVED = ("host", "address", "port", "socket", "broker")
FIELDS = (*_KEPT, *_DERIVED)
LATER = "{later}"

_TOKEN = re.compile(r"( ?\.\.\. ?|\{\w*\})")
_MIN_NEEDLE = 5
_MAX_GAPS = 8
_MAX_LENGTH = 500


@dataclass(frozen=True)
class Pattern:
    expression: str
    #: Its longest plain text. Looking for all of these at once is what makes a scan quick.
    needle: str
    #: It goes on into the entries that follow.
    spans: bool

    @functools.cached_property
    def regex(self) -> re.Pattern[str]:
        """Compiling takes long, and most needles are never found."""
        return re.compile(self.expression)


@functools.cache
def compile_pattern(text: str) -> Pattern:
    """Raises ValueError, worded for the author of a causes file."""
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"may have at most {_MAX_LENGTH} characters; shorten it with `...`")
    first_entry = _TOKEN.split(text.partition(LATER)[0])[::2]
    needle = max((part for each in first_entry for part in re.split("  +", each)), key=len)
    if len(needle) < _MIN_NEEDLE:
        raise ValueError(f"needs {_MIN_NEEDLE} characters of plain text in a row")
    if found := re.search(r"\.[*+]|\\[dswS]|\(\?", text):
        raise ValueError(f"`{found[0]}`: this is no regular expression; `...` stands for any text")
    parts = _TOKEN.split(text)
    names = [token.strip("{}") for token in parts[1::2] if token.strip("{}") in _KEPT]
    if len(names) > len(set(names)) or len(parts) // 2 > _MAX_GAPS:
        raise ValueError(f"may have each field once, and {_MAX_GAPS} fields and gaps in all")
    if not parts[0]:
        raise ValueError("has to begin with plain text")
    regex = _plain(parts[0])
    for n in range(1, len(parts), 2):
        is_last = n == len(parts) - 2
        step = _token(parts[n], "" if parts[n + 1] else LATER if is_last else parts[n + 2])
        # Each step keeps its first fit, so that no pattern can take long over any line.
        regex += f"(?>{step}{_plain(parts[n + 1])})" if parts[n + 1] else step
    return Pattern(regex, needle, LATER in text)


def _plain(text: str) -> str:
    return " +".join(map(re.escape, re.split(" +", text)))


def _token(token: str, before: str) -> str:
    """A text field ends with its entry before `{later}`, and is one word before a gap."""
    name = token.strip("{}")
    if token == LATER:
        return r"[^\n]*+(?:\n++[^\n]*?){1,3}?"
    if "..." in token:
        return _TEXT
    if name in _KEPT:
        text = r"[^\n]*+" if before == LATER else _WORD if "..." in before else _TEXT
        return f"(?P<{name}>{text if _KEPT[name] == _TEXT else _KEPT[name]})"
    if name not in _NOT_KEPT:
        raise ValueError(f"unknown field {token}; {suggest(name, [*_KEPT, *_NOT_KEPT, 'later'])}")
    return _NOT_KEPT[name]


def checked_pattern(text: str) -> str:
    compile_pattern(text)
    return text


def checked_summary(summary: str) -> str:
    for name in re.findall(r"\{(\w*)\}", summary):
        if name not in FIELDS:
            raise ValueError(f"unknown field {{{name}}}; {suggest(name, FIELDS)}")
    return summary


def fill(summary: str, fields: Mapping[str, str]) -> str:
    """A part in square brackets is left out unless each of its fields has a value."""

    def optional(part: re.Match[str]) -> str:
        return part[1] if all(map(fields.get, re.findall(r"\{(\w+)\}", part[1]))) else ""

    kept = re.sub(r"\[([^\[\]]*)\]", optional, summary)
    return re.sub(r"\{(\w+)\}", lambda name: fields.get(name[1]) or f"an unnamed {name[1]}", kept)
