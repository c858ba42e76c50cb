"""The clock of a lab's waits, notes and deadlines. Unless it skips, it is the machine's."""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from crosswind.model.errors import HarnessError


class Clock:
    """`lab.clock`."""

    #: Whether this is pool time.
    skips = False
    #: What a deadline of a minute or more gains.
    allowance = 0.0

    def __init__(self) -> None:
        #: The seconds that have passed in the pool, and not on this machine.
        self.skipped = 0.0

    def time(self) -> float:
        """Seconds since the epoch, as a host with no skew has them."""
        return self.date_of(time.time())

    def monotonic(self) -> float:
        return time.monotonic() + self.skipped

    def date_of(self, real: float) -> float:
        """What `time` said at a moment of the machine's own clock."""
        return real

    def rest(self, seconds: float, *, up_to: float = 0) -> None:
        """Lets `seconds` pass. A clock that skips may let `up_to` pass in no more real time."""
        time.sleep(seconds)

    def set_date(self, date: float) -> None:
        """Steps the date of every host, to these seconds since the epoch."""
        raise _real_time()

    def step(self, host: Any, seconds: float) -> None:
        """Steps the date of one host."""
        raise _real_time()

    def hold(self, cause: Hashable) -> None:
        """Keeps to real time until `release`, for something whose own timers do not skip."""

    def note_dropping(self, cause: Hashable) -> None:
        """Until `release`, the peer of a silent connection may be gone."""

    def release(self, cause: Hashable) -> None:
        """A cause that is not in force is no error."""


def _real_time() -> HarnessError:
    return HarnessError(
        "the date can be changed only in pool time; "
        'give --timers default, or mark the test with variant(timers="default")'
    )


REAL = Clock()
_current = ContextVar("clock", default=REAL)


def current() -> Clock:
    """Tests call `eventually` without their lab, so each thread knows the clock of its own."""
    return _current.get()


@contextmanager
def going_by(clock: Clock) -> Iterator[None]:
    before = _current.get()
    _current.set(clock)
    try:
        yield
    finally:
        _current.set(before)
