"""Time stamps, as HTCondor, syslog and people's own DEBUG_TIME_FORMAT write them."""

import contextlib
import functools
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

Order = Literal["month-first", "day-first"]

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_DATE = (
    rf"\d{{1,4}}[/.-]\d\d?(?:[/.-]\d{{2,4}})?|{_MONTH} +\d\d?(?:,? \d{{4}})?"
    rf"|\d\d?[ /-]{_MONTH}[ /-]\d{{2,4}}"
)
_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: [AP]M)?"
#: A date and a time of day, or seconds since the epoch at the start of a line.
STAMP = rf"(?<![\d/.-])(?:{_DATE})[ T_]+{_CLOCK}(?: 20\d\d(?= ))?|(?<![^\n(])1\d{{9}}(?:\.\d+)?\b"

_PARTS = re.compile(rf"({_DATE})[ T_]+(\d+):(\d+):(\d+)\S*(?: ([AP])M)?( \d+)?")
_EITHER_ORDER = ("%Y %m %d", "%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y", "%d %b %y")
_FORMATS: dict[Order, tuple[str, ...]] = {
    "month-first": ("%m %d %y", "%m %d %Y", *_EITHER_ORDER),
    "day-first": ("%d %m %y", "%d %m %Y", *_EITHER_ORDER),
}
_PAST_TWELVE = rb"(?:1[3-9]|2\d|3[01])"
_REST = rb"(?:[/.-]\d{2,4})? \d\d?:"
_SHOWS: dict[Order, re.Pattern[bytes]] = {
    "month-first": re.compile(rb"\n\d\d?[/.-]" + _PAST_TWELVE + _REST),
    "day-first": re.compile(rb"\n" + _PAST_TWELVE + rb"[/.-]\d\d?" + _REST),
}


@dataclass
class Calendar:
    """How the dates of one log are to be read. Until a date shows it, both orders stay open."""

    order: Order | None = None

    def learn(self, text: bytes) -> None:
        if self.order is None:
            shown = [order for order, shows in _SHOWS.items() if shows.search(b"\n" + text)]
            self.order = shown[0] if len(shown) == 1 else None

    def readings(self, stamp: str) -> list[datetime]:
        """Each time that it can mean, month first. Without a year, that is the latest such day."""
        times = [_time(stamp, order) for order in self._orders()]
        return list(dict.fromkeys(time for time in times if time))

    def spans(self, earlier: str, later: str) -> list[float]:
        """Each number of seconds that can lie between two stamps, the shortest first."""
        pairs = [(_time(earlier, order), _time(later, order)) for order in self._orders()]
        seconds = {(end - start).total_seconds() for start, end in pairs if start and end}
        if not _has_year(earlier):
            # The two may lie on either side of today's date, and so be given different years.
            seconds = {each + 365 * 86400 * (each < -180 * 86400) for each in seconds}
        return sorted(each for each in seconds if each >= 0)

    def spelt(self, stamp: str) -> str:
        """ISO 8601 if that takes no guess, or else as the log has it."""
        times = self.readings(stamp)
        return times[0].isoformat(" ") if len(times) == 1 and _has_year(stamp) else stamp

    def _orders(self) -> list[Order]:
        return [self.order] if self.order else list(_FORMATS)


@functools.lru_cache(4096)
def _time(stamp: str, order: Order) -> datetime | None:
    if not (parts := _PARTS.fullmatch(stamp)):
        return datetime.fromtimestamp(int(stamp[:10]), UTC).replace(tzinfo=None) if stamp else None
    date, hour, minute, second, noon, year = parts.groups("")
    hours = int(hour) % 12 + 12 * (noon == "P") if noon else int(hour)
    day = _day(date + year, order)
    return day and day + timedelta(0, hours * 3600 + int(minute) * 60 + int(second))


@functools.lru_cache(4096)
def _day(date: str, order: Order) -> datetime | None:
    words = re.findall(r"\w+", date)
    tomorrow = datetime.now() + timedelta(days=1)
    # The 29th of February can be four years back.
    years = [[str(tomorrow.year - back)] for back in range(5)] if len(words) == 2 else [[]]
    for year in years:
        for form in _FORMATS[order]:
            with contextlib.suppress(ValueError):
                day = datetime.strptime(" ".join(words + year), form)
                if not year or day < tomorrow:
                    return day
    return None


def _has_year(stamp: str) -> bool:
    parts = _PARTS.fullmatch(stamp)
    return not parts or bool(parts[6]) or len(re.findall(r"\w+", parts[1])) == 3
