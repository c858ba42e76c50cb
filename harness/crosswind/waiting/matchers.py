"""Conditions that can say what they want and what they found."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


def _brief(value: Any) -> str:
    """An ad has hundreds of attributes, so it is shown by its name and state."""
    if isinstance(value, Mapping) and "MyType" in value:
        return _attributes(value, ())
    if isinstance(value, list):
        return _listing(value, _brief)
    return repr(value)


def _listing(values: Sequence[Any], show: Callable[[Any], str]) -> str:
    more = f"; and {len(values) - 12} more" if len(values) > 12 else ""
    return f"[{'; '.join(map(show, values[:12]))}{more}]"


def _attributes(ad: Mapping[str, Any], names: Sequence[str]) -> str:
    always = [name for name in ("State", "Activity", "JobStatus", "HoldReason") if name in ad]
    values = [
        f"{name}={ad[name]!r}" if name in ad else f"no {name}"
        for name in dict.fromkeys([*names, *always])
        if name != "Name"
    ]
    return " ".join([ad["Name"], *values] if "Name" in ad else values)


@dataclass(frozen=True, eq=False)
class Matcher:
    """Also compares equal to what it matches: `assert job.ad() == has(NumJobStarts=1)`."""

    wanted: str
    matches: Callable[[Any], bool]
    show: Callable[[Any], str] = _brief

    __hash__ = None  # type: ignore[assignment]

    def __eq__(self, value: object) -> bool:
        return self.matches(value)

    def __bool__(self) -> bool:
        raise TypeError("a matcher is not a truth value; compare it with `==`, or wait on it")

    def __and__(self, other: "Matcher") -> "Matcher":
        return Matcher(
            f"{self.wanted} and {other.wanted}",
            lambda value: self.matches(value) and other.matches(value),
            lambda value: (other if self.matches(value) else self).show(value),
        )

    def __repr__(self) -> str:
        return self.wanted


def as_matcher(expected: Any) -> Matcher:
    """A plain value stands for equality with it."""
    if isinstance(expected, Matcher):
        return expected
    if callable(expected):
        raise TypeError("wrap a function in satisfies(), which says what it checks")
    return Matcher(repr(expected), lambda value: bool(value == expected))


def satisfies(wanted: str, predicate: Callable[[Any], object]) -> Matcher:
    return Matcher(wanted, lambda value: bool(predicate(value)))


def has(**attributes: Any) -> Matcher:
    """An ad with these attributes. Each is a value or a matcher; a missing one is None."""
    wanted = {name: as_matcher(value) for name, value in attributes.items()}
    return Matcher(
        " ".join(f"{name}={matcher}" for name, matcher in wanted.items()),
        lambda ad: ad is not None and all(m.matches(ad.get(name)) for name, m in wanted.items()),
        lambda ad: "no ad" if ad is None else _attributes(ad, list(wanted)),
    )


def all_have(**attributes: Any) -> Matcher:
    """At least one ad, and every ad has these attributes."""
    each = has(**attributes)
    return _over(f"all with {each}", each, lambda hits: bool(hits) and all(hits))


def any_has(**attributes: Any) -> Matcher:
    each = has(**attributes)
    return _over(f"one with {each}", each, any)


def none_has(**attributes: Any) -> Matcher:
    each = has(**attributes)
    return _over(f"none with {each}", each, lambda hits: not any(hits))


def count(number: Any, **attributes: Any) -> Matcher:
    """So many items, or so many ads with these attributes. `number` may be a matcher."""
    each = has(**attributes) if attributes else Matcher("", lambda _: True)
    wanted = f"{number} with {each}" if attributes else f"a count of {number}"
    return _over(wanted, each, lambda hits: as_matcher(number).matches(sum(hits)))


def _over(wanted: str, each: Matcher, decide: Callable[[list[bool]], bool]) -> Matcher:
    return Matcher(
        wanted,
        lambda items: decide([each.matches(item) for item in items]),
        lambda items: _listing(items, each.show),
    )


def includes(*members: Any) -> Matcher:
    return Matcher(
        f"including {', '.join(map(repr, members))}",
        lambda items: items is not None and all(member in items for member in members),
    )


def excludes(*members: Any) -> Matcher:
    return Matcher(
        f"without {', '.join(map(repr, members))}",
        lambda items: items is not None and not any(member in items for member in members),
    )


def matching(pattern: str) -> Matcher:
    """Text in which the regular expression is found."""
    return satisfies(
        f"/{pattern}/", lambda text: isinstance(text, str) and re.search(pattern, text)
    )


def between(low: float, high: float) -> Matcher:
    return _number(f"{low:g} to {high:g}", low, high)


def at_least(low: float) -> Matcher:
    return _number(f"at least {low:g}", low, float("inf"))


def at_most(high: float) -> Matcher:
    return _number(f"at most {high:g}", float("-inf"), high)


def _number(wanted: str, low: float, high: float) -> Matcher:
    return satisfies(wanted, lambda value: isinstance(value, int | float) and low <= value <= high)


def other_than(unwanted: Any) -> Matcher:
    """A value that is there and differs."""
    return satisfies(f"other than {unwanted!r}", lambda v: v is not None and v != unwanted)


PRESENT = satisfies("present", lambda value: value is not None)
ABSENT = satisfies("absent", lambda value: value is None)
EMPTY = satisfies("none", lambda items: len(items) == 0)
NOT_EMPTY = satisfies("some", lambda seen: seen if isinstance(seen, bool) else len(seen) > 0)
