"""What no test may leave in a host's logs unless it planned to."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from crosswind.condor.logs import LogLine

_EXIT = re.compile(r"The (\w+) \(pid (\d+)\) (died.*|exited with status (\d+).*|was killed.*)")
_CRASH = re.compile(r"Stack dump for process (\d+)")
_CHILD_CRASH = re.compile(r"(Starter|Shadow) pid (\d+) died (?:on|with) signal (?:4|6|7|8|11)\b")
_BAD_ACCESS = re.compile(r"signal (7|11)\b")

#: Daemons by lower-case name, and processes by pid.
Planned = Collection[str | int]


def unplanned_exits(master_log: Sequence[LogLine], planned: Planned) -> Iterator[str]:
    """An exit with status 0 was asked for, unless the master then restarts the daemon."""
    for number, line in enumerate(master_log):
        ended = _EXIT.match(line.text)
        if ended and not _is_planned(ended[1], ended[2], ended[3], planned):
            restart = rf"restarting \S*{ended[1]}\S* in \d+ seconds"
            after = master_log[number + 1 : number + 6]
            if ended[4] != "0" or any(re.match(restart, n.text, re.IGNORECASE) for n in after):
                yield f"the {ended[1].lower()} {ended[3]}"


def crashes(log_name: str, text: str, planned: Planned) -> Iterable[str]:
    daemon = log_name.partition("Log")[0].lower()
    daemon = {"start": "startd", "sched": "schedd", "sharedport": "shared_port"}.get(daemon, daemon)
    for dump in _CRASH.finditer(text):
        if not _is_planned(daemon, dump[1], dump[0], planned):
            yield f"the {daemon} crashed: {log_name} has a stack dump"
    for child in _CHILD_CRASH.finditer(text):
        if not _is_planned(child[1], child[2], child[0], planned):
            yield f"a {child[1].lower()} crashed: {child[0]}"


def _is_planned(daemon: str, pid: str, how: str, planned: Planned) -> bool:
    """A process that was told to stop, or was frozen, still has no excuse for a bad access."""
    return daemon.lower() in planned or (int(pid) in planned and not _BAD_ACCESS.search(how))
