"""What the name of a file says: whose log it is, and where it comes in a rotation."""

import re
from dataclasses import dataclass

_PACKED = r"(?:\.(?:tar|t?gz|t?bz2?|t?xz|t?zst|zip|eml))*"
_ROTATED = re.compile(rf"(.+?)(?:[.-](old|\d{{1,10}}|\d{{8}}T\d{{6}}))?{_PACKED}")
_NOT_A_HOST = re.compile(
    r"(?i)((ht)?condor(-ce)?[_.-]?)?(logs?)?|old|archives?|rotated|tmp|local|spool|\.+"
    r"|\d{4}-?\d\d-?\d\d.*"
)
#: Below these, folders belong to a host's own file system.
_INSIDE_A_HOST = ("var", "usr", "opt", "jobs")


@dataclass(frozen=True)
class LogFile:
    #: Relative to what is being diagnosed. An archive counts as a folder.
    name: str
    #: Empty in a flat layout.
    host: str
    #: The same for a log and its rotated forerunners.
    series: str
    #: Sorts a series oldest first.
    age: tuple[int, int]


def log_file(name: str) -> LogFile:
    folder, slash, base = name.rpartition("/")
    rotated = _ROTATED.fullmatch(base)
    stem, mark = rotated.groups() if rotated else (base, None)
    return LogFile(name, _host(folder), folder + slash + stem, _age(mark))


def _host(folder: str) -> str:
    """The innermost folder that is not one of the usual places for logs."""
    host = ""
    for part in folder.split("/"):
        if part in _INSIDE_A_HOST:
            break
        name = re.sub(rf"(?:[_-]logs?)?{_PACKED}$", "", part, count=1)
        host = host if _NOT_A_HOST.fullmatch(name) else name
    return host


def _age(mark: str | None) -> tuple[int, int]:
    if mark is None or mark == "old":
        return (2 if mark is None else 1, 0)
    number = int(mark.replace("T", ""))
    # A date counts up towards the present, and a logrotate number counts down.
    return (0, number if len(mark) >= 8 else -number)
