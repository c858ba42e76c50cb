"""A lab's clock, which skips to the next timer whenever the test and every program only wait."""

import bisect
import time
from collections.abc import Hashable

from crosswind.clock.activity import is_busy
from crosswind.clock.dial import Dial
from crosswind.model.errors import HarnessError
from crosswind.model.platforms import Platform
from crosswind.model.variants import Timers
from crosswind.runtimes.host import Host
from crosswind.system.cache import Cache
from crosswind.waiting.clocks import Clock

#: HTCondor's timers count whole seconds, and a job that polls must not set the pace.
_SHORTEST_SKIP = 0.5
#: Well below HTCondor's 20 s time-outs, in case a program wakes just as the lab is looked at.
_LONGEST_SKIP = 5.0
#: What a deadline gains where the intervals of 1 to 5 s are up to 300 s long.
_FOR_DEFAULT_TIMERS = 1200.0
#: How long the lab is left alone while it is busy, at first and at most.
_GLANCE, _LONGEST_GLANCE = 0.0002, 0.02


class PoolClock(Clock):
    skips = True

    def __init__(self, router_root: str, cache: Cache, timers: Timers) -> None:
        super().__init__()
        self.allowance = _FOR_DEFAULT_TIMERS if timers == "default" else 0
        self._router_root = router_root
        self._cache = cache
        self._dials: dict[Host, Dial] = {}
        self._dropping: set[Hashable] = set()
        self._holding: set[Hashable] = set()
        #: How far the date has been moved, for all hosts alike.
        self._moved = 0.0
        #: The real moments at which the date changed, and how far ahead it was from each.
        self._moments, self._leads = [0.0], [0.0]

    def join(self, host: Host, platform: Platform) -> None:
        dial = Dial(host, platform, self._cache)
        dial.page.skipped, dial.page.skew = self.skipped, self._moved
        self._dials[host] = dial

    def date_of(self, real: float) -> float:
        return real + self._leads[bisect.bisect(self._moments, real) - 1]

    def set_date(self, date: float) -> None:
        step = date - self.time()
        self._moved += step
        for host in self._dials:
            self.step(host, step)
        self._note_lead()

    def step(self, host: Host, seconds: float) -> None:
        if host not in self._dials:
            raise HarnessError(f"{host.name} is not on the lab's clock")
        self._dials[host].page.skew += seconds

    def hold(self, cause: Hashable) -> None:
        self._holding.add(cause)

    def note_dropping(self, cause: Hashable) -> None:
        self._dropping.add(cause)

    def release(self, cause: Hashable) -> None:
        self._holding.discard(cause)
        self._dropping.discard(cause)

    def rest(self, seconds: float, *, up_to: float = 0) -> None:
        until, real_until = self.monotonic() + max(seconds, up_to), time.monotonic() + seconds
        glance = _GLANCE
        self._ring()
        while (now := self.monotonic()) < until and time.monotonic() < real_until:
            # Programs announce a time before they sleep, so it is read after they are seen asleep.
            if not self._holding and self._is_asleep() and (ahead := self._due() - now) > 0:
                self._skip(min(max(ahead, _SHORTEST_SKIP), _LONGEST_SKIP, until - now))
                glance = _GLANCE
            else:
                glance = min(glance * 1.5, _LONGEST_GLANCE)
                if not self._holding and self._due() <= now:
                    self._ring()
            time.sleep(glance)

    def _due(self) -> float:
        return float(min(dial.page.due for dial in self._dials.values()))

    def _is_asleep(self) -> bool:
        """A program may wake another and sleep again during the look, but it counts its waits."""
        dials = self._dials.values()
        before = [dial.page.waits for dial in dials]
        roots = [*(dial.root for dial in dials), self._router_root]
        return not any(map(is_busy, roots)) and before == [dial.page.waits for dial in dials]

    def _skip(self, seconds: float) -> None:
        self.skipped += seconds
        for dial in self._dials.values():
            dial.page.skipped = self.skipped
        self._note_lead()
        self._ring()

    def _ring(self) -> None:
        for dial in self._dials.values():
            dial.page.dropping = bool(self._dropping)
            dial.ring()

    def _note_lead(self) -> None:
        self._leads.append(self.skipped + self._moved)
        self._moments.append(time.time())
