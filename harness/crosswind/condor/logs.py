"""Daemon logs, line by line."""

import functools
import re
from dataclasses import dataclass
from datetime import UTC, datetime

from crosswind.runtimes.host import Host

#: The log of each daemon whose name does not give it.
_FILES = {"startd": "StartLog", "schedd": "SchedLog", "shared_port": "SharedPortLog"}
#: A raised debug level adds a descriptor before the pid, and further labels after it.
_LINE = re.compile(
    r"(\d\d)/(\d\d)/(\d\d) (\d\d):(\d\d):(\d\d)(\.\d+)? +"
    r"(?:\(fd:\d+\) )?(?:\(pid:(\d+)\) )?(?:\((?:D_|tid:|cid:|bt:)[^)]*\) )*(.*)"
)


@dataclass(frozen=True)
class LogLine:
    #: Seconds since the epoch.
    time: float
    pid: int
    text: str

    def __repr__(self) -> str:
        return repr(self.text)


def parse_log(text: str) -> list[LogLine]:
    """A line without a time stamp gets that of the line before it."""
    lines: list[LogLine] = []
    time, pid = 0.0, 0
    for parsed in map(_parse_line, text.splitlines()):
        lines.append(parsed if isinstance(parsed, LogLine) else LogLine(time, pid, parsed))
        time, pid = lines[-1].time, lines[-1].pid
    return lines


# A wait reads the same log again and again.
@functools.lru_cache(maxsize=1 << 13)
def _parse_line(line: str) -> LogLine | str:
    if not (stamped := _LINE.match(line)):
        return line
    month, day, year, hour, minute, second = map(int, stamped.groups()[:6])
    try:
        moment = datetime(2000 + year, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError:
        # A job's output may begin with what only looks like a date.
        return stamped[9]
    return LogLine(moment.timestamp() + float(stamped[7] or 0), int(stamped[8] or 0), stamped[9])


class Logs:
    """The log folder of one host."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.folder = f"{host.home}/log"

    def names(self) -> list[str]:
        """Rotated logs come before current ones."""
        names = [n for n in self._host.list_folder(self.folder) if re.match(r"\w+Log|.*\.out$", n)]
        return sorted(names, key=lambda name: (not name.endswith(".old"), name))

    def text(self, name: str) -> str:
        try:
            return self._host.read(f"{self.folder}/{name}").decode(errors="replace")
        except FileNotFoundError:
            return ""

    def lines(self, daemon: str) -> list[LogLine]:
        """`daemon` is a name such as "startd" or "shadow". "starter" covers every slot."""
        stem = _FILES.get(daemon.lower(), f"{daemon.capitalize()}Log")
        files = [name for name in self.names() if name.split(".")[0] == stem]
        lines = [line for name in files for line in parse_log(self.text(name))]
        return sorted(lines, key=lambda line: line.time) if len(files) > 1 else lines

    def matching(self, daemon: str, pattern: str) -> list[LogLine]:
        search = re.compile(pattern).search
        return [line for line in self.lines(daemon) if search(line.text)]
