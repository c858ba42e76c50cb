"""`eventually` and `always`: the only ways in which a test lets time pass."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from crosswind.model.errors import TooLate, ToolFailed, Violation
from crosswind.waiting import clocks
from crosswind.waiting.matchers import NOT_EMPTY, as_matcher

T = TypeVar("T")

#: For what a healthy pool does in a second or two. Only a failing test waits this long.
PATIENCE = 60.0

#: `--slowdown`. Tests call `eventually` without their lab, so it is kept for the whole process.
_slowdown = 1.0


def slow_down(factor: float) -> None:
    global _slowdown
    _slowdown = factor


def stretched(deadline: float) -> float:
    """How long to wait for what HTCondor is to do in this time. Messages give the plain figure."""
    return deadline * _slowdown


def allowed(within: float) -> float:
    """The deadline under the lab's timers. A short one asks that no interval come into it."""
    return within + clocks.current().allowance * (within >= PATIENCE)


def pool_ticks(seconds: float) -> Iterator[float]:
    """`ticks` on the lab's clock, for a wait on HTCondor."""
    return ticks(seconds, clocks.current())


def ticks(seconds: float, clock: clocks.Clock = clocks.REAL) -> Iterator[float]:
    """Yields the time elapsed, ever less often. The last tick starts after the deadline."""
    start, pause = clock.monotonic(), 0.03
    while (elapsed := clock.monotonic() - start) < seconds:
        yield elapsed
        spent = clock.monotonic() - start - elapsed
        left = max(0.0, seconds - elapsed - spent)
        # Resting longer than a probe takes keeps slow probes from starving the daemons.
        rest = max(pause, min(5 * spent, 1.5))
        # A probe that only reads a file can be afforded more often than one that runs a tool.
        cheap = spent < 0.001
        clock.rest(min(rest, left), up_to=min(max(1, elapsed / (100 if cheap else 10)), left))
        longest = 1.0 if elapsed >= 10 else 0.1 if cheap else 0.3
        pause = min(pause * 1.3, longest)
    yield elapsed


def eventually(
    probe: Callable[[], T], expected: Any = NOT_EMPTY, *, within: float = PATIENCE, what: str = ""
) -> T:
    """Probes until the value matches, and returns that value. A failed query is asked again."""
    __tracebackhide__ = True
    matcher = as_matcher(expected)
    seen: list[tuple[float, str]] = []
    within = allowed(within)
    for elapsed in pool_ticks(stretched(within)):
        try:
            value = probe()
        except ToolFailed as error:
            shown = f"a failed query ({error})"
        else:
            if matcher.matches(value):
                return value
            shown = matcher.show(value)
        if not seen or seen[-1][1] != shown:
            seen.append((elapsed, shown))
    trail = ", then ".join(f"{shown} from {elapsed:.1f} s" for elapsed, shown in seen[-4:])
    what = what or _describe(probe)
    raise TooLate(
        f"{what}: wanted {matcher} within {within:g} s, but saw {trail}",
        host=_host(probe),
        what=what,
        wanted=str(matcher),
        seen="\n".join(shown for _, shown in seen[-4:]),
    )


def always(probe: Callable[[], T], expected: Any, *, seconds: float, what: str = "") -> T:
    """The value matches at every probe for this long. A failed query fails the test."""
    __tracebackhide__ = True
    matcher = as_matcher(expected)
    for elapsed in pool_ticks(seconds):
        value = probe()
        if not matcher.matches(value):
            what, seen = what or _describe(probe), matcher.show(value)
            raise Violation(
                f"{what}: wanted {matcher} throughout {seconds:g} s, "
                f"but saw {seen} at {elapsed:.1f} s",
                host=_host(probe),
                what=what,
                wanted=str(matcher),
                seen=seen,
            )
    return value


def _host(probe: Callable[[], Any]) -> str:
    """The name of the node, for a probe such as `worker.slots`."""
    owner: Any = getattr(probe, "__self__", None)
    return str(owner.name) if hasattr(owner, "placement") else ""


def _describe(probe: Callable[[], Any]) -> str:
    """`worker.slots` becomes "slots of worker". Other probes describe themselves."""
    if hasattr(probe, "__self__"):
        return f"{probe.__name__.replace('_', ' ')} of {probe.__self__}"
    return getattr(probe, "__name__", str(probe)).replace("<lambda>", "value").replace("_", " ")
