"""What a scan keeps of the logs, in memory that does not grow with their size."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace

from crosswind.diagnose.ends import End, parse_end
from crosswind.diagnose.entries import Entry, printable
from crosswind.diagnose.layout import LogFile
from crosswind.diagnose.recognising import Rule
from crosswind.diagnose.stamps import Calendar

#: How many different peers or subjects are kept for one sign, and for all signs together.
MAX_CASES = 1000
_MAX_IN_ALL = 10_000
_MAX_ERRORS = 2000
#: A file of up to this many lines, without a start in it, is taken for an excerpt.
_EXCERPT = 200
_VARYING = re.compile(r"<[^<>]*>|\b[0-9a-f]*\d\w*|\d+|XXX\w+")


@dataclass(eq=False)
class Log:
    """What one host wrote into one file and its rotated forerunners."""

    host: str
    series: str
    calendar: Calendar
    #: From the daemon's start, if the log shows that.
    daemon: str = ""
    starts: int = 0
    #: The stamp of its latest start.
    started: str = ""
    address: End = field(default_factory=End)
    #: The last entry of each file.
    ends: dict[LogFile, Entry] = field(default_factory=dict)

    @property
    def periods(self) -> int:
        """For how many runs of its daemon the log stands. An excerpt stands for none."""
        return self.starts or any(entry.line > _EXCERPT for entry in self.ends.values())

    @property
    def where(self) -> str:
        return self.host or f"the host of {'this input' if self.series == '-' else self.series}"

    @property
    def last(self) -> Entry | None:
        return self.ends[max(self.ends, key=lambda file: file.age)] if self.ends else None


@dataclass
class Repeats:
    """Entries that say the same thing."""

    first: Entry
    last: Entry
    count: int = 1

    def add(self, more: "Repeats") -> None:
        self.last = more.last
        self.count += more.count


@dataclass
class Occurrences:
    """The entries of one file that show one sign, about the same peer and subject."""

    rule: Rule
    log: Log
    #: Those of the first entry.
    fields: Mapping[str, str]
    entries: Repeats


class Tally:
    def __init__(self) -> None:
        self.occurrences: dict[Hashable, Occurrences] = {}
        #: By host and wording, each with the cause that it is a sign of, if any.
        self.errors: dict[tuple[str, str, str], Repeats] = {}
        #: For each cause, how many entries came after the limit.
        self.overflow: Counter[str] = Counter()
        self._cases: Counter[int] = Counter()

    def add_sign(self, rule: Rule, log: Log, fields: Mapping[str, str], entries: Repeats) -> None:
        # A caller's port changes with each connection.
        end = parse_end(fields.get("peer", ""))[:3], parse_end(fields.get("caller", ""))[:2]
        about = fields.get("subject"), fields.get("daemon"), parse_end(fields["origin"])[:2]
        key = (rule.rank, log, entries.first.file, end, about)
        cases = self._cases[rule.rank]
        if key in self.occurrences:
            self.occurrences[key].entries.add(entries)
        elif cases < (MAX_CASES if len(self.occurrences) < _MAX_IN_ALL else 10):
            self._cases[rule.rank] += 1
            kept = {name: printable(value, 300) for name, value in fields.items()}
            self.occurrences[key] = Occurrences(rule, log, kept, replace(entries))
        else:
            self.overflow[rule.cause.name] += entries.count

    def add_error(self, host: str, message: str, cause: str, entries: Repeats) -> None:
        key = (host, _VARYING.sub("", message[:200])[:80], cause)
        if key in self.errors:
            self.errors[key].add(entries)
            return
        if len(self.errors) >= _MAX_ERRORS:
            commonest = sorted(self.errors.items(), key=lambda each: -each[1].count)
            self.errors = dict(commonest[: _MAX_ERRORS // 2])
        self.errors[key] = replace(entries)
