"""Finds the entries that may matter, and says which sign each one shows. Pure."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ahocorasick_rs import BytesAhoCorasick, Implementation

from crosswind.diagnose.causes import Cause, Causes, Sign
from crosswind.diagnose.ends import parse_end
from crosswind.diagnose.patterns import Pattern, compile_pattern

_ERROR_WORDS = (
    *("ERROR", "Error", "error:", "FAILED", "Failed", "failed", "Failure", "failure", "WARNING"),
    *("Can't", "can't", "Cannot", "cannot", "Could not", "could not", "Couldn't", "Unable to"),
    *("unable to", "denied", "DENIED", "refused", "REFUSED", "timed out", "Invalid", "invalid"),
)


def sounds_like_error(needles: Iterable[str]) -> bool:
    return any(needle in _ERROR_WORDS for needle in needles)


@dataclass(frozen=True, eq=False)
class Rule:
    """One pattern of one sign."""

    #: The sign's place among all signs. The first that fits an entry takes it.
    rank: int
    cause: Cause
    sign: Sign
    pattern: Pattern


class Recogniser:
    def __init__(self, causes: Causes, also: Sequence[str]) -> None:
        """`also` is further text whose entries the caller wants to be shown."""
        signs = [(cause, sign) for cause in causes.cause for sign in cause.sign]
        signs.sort(key=lambda each: each[1].fallback)
        self._rules = [
            Rule(rank, cause, sign, compile_pattern(text))
            for rank, (cause, sign) in enumerate(signs)
            for text in sign.patterns
        ]
        self._by_needle: dict[str, list[int]] = defaultdict(list)
        for number, rule in enumerate(self._rules):
            self._by_needle[rule.pattern.needle].append(number)
        self._spanning = {rule.pattern.needle for rule in self._rules if rule.pattern.spans}
        self._relays = [compile_pattern(text) for text in causes.relays]
        self._harmless = [compile_pattern(text) for text in causes.harmless]
        self._needles = list(dict.fromkeys([*self._by_needle, *_ERROR_WORDS, *also]))
        self._automaton = BytesAhoCorasick(
            [needle.encode() for needle in self._needles], implementation=Implementation.DFA
        )

    def candidates(self, piece: bytes) -> Iterator[tuple[int, int, list[str]]]:
        """The start and end of each line that has a needle in it, with its needles."""
        start = end = -1
        needles: list[str] = []
        for index, at, _ in self._automaton.find_matches_as_indexes(piece, overlapping=True):
            if at > end:
                if needles:
                    yield start, end, needles
                start, end, needles = piece.rfind(b"\n", 0, at) + 1, piece.find(b"\n", at), []
                end = len(piece) if end < 0 else end
            needles.append(self._needles[index])
        if needles:
            yield start, end, needles

    def looks_ahead(self, needles: Iterable[str]) -> bool:
        return not self._spanning.isdisjoint(needles)

    def recognise(
        self, message: str, following: str, needles: Iterable[str], file: str
    ) -> tuple[Rule, dict[str, str]] | None:
        for number in sorted({n for needle in needles for n in self._by_needle.get(needle, ())}):
            rule = self._rules[number]
            found = rule.pattern.regex.search(message + following * rule.pattern.spans)
            if found and found.start() < len(message):
                fields = found.groupdict("")
                if other := fields.get("peer") or fields.get("caller"):
                    fields |= parse_end(other)._asdict()
                if rule.sign.admits({**fields, "message": message, "file": file}):
                    at = message.find(rule.pattern.needle, found.start())
                    return rule, {"origin": self._origin(message, at), **fields}
        return None

    def is_harmless(self, message: str) -> bool:
        return any(each.needle in message and each.regex.search(message) for each in self._harmless)

    def _origin(self, message: str, at: int) -> str:
        """Errors are passed on inside one another, so the nearest relay before `at` has it."""
        relays: list[re.Match[str]] = [
            found
            for relay in self._relays
            if relay.needle in message
            for found in relay.regex.finditer(message)
            if found.groupdict().get("origin")
        ]
        if before := [each for each in relays if each.start() <= at]:
            return max(before, key=lambda each: min(each.end(), at))["origin"]
        return min(relays, key=re.Match.start)["origin"] if relays else ""
