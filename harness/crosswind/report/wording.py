"""The small parts of a sentence."""

import re
from collections.abc import Iterable

from crosswind.model.results import Result
from crosswind.model.variants import name_of

#: What would steer a terminal, or is no character at all to XML and UTF-8.
_ILLEGIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def legible(text: str) -> str:
    """Messages quote logs and users' names, which may hold anything."""
    return _ILLEGIBLE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(legible(text).splitlines())


def first_line(text: str, limit: int = 300) -> str:
    line = text.strip().partition("\n")[0]
    return f"{line[:limit]}..." if len(line) > limit else line


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or f'{one}s'}"


def listed(words: Iterable[str], most: int = 100, rest: str = "more") -> str:
    """Each word once, as in "a, b and c" or "a, b and 7 more"."""
    *others, last = dict.fromkeys(words)
    if len(others) > most:
        others, last = others[:most], f"{len(others) + 1 - most} {rest}"
    return f"{', '.join(others)} and {last}" if others else last


def where(result: Result) -> str:
    """The platform, and the variant if it is not the default, as they stand in a test's id."""
    return "+".join(filter(None, (result.platform, name_of(result.variant))))


def without_numbers(text: str) -> str:
    """Times, ports, pids and job ids differ between two tellings of one failure."""
    return re.sub(r"\d+(?:\.\d+)*", "#", text)
