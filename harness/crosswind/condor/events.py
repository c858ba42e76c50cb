"""The job event log."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import IntEnum

_EVENT = re.compile(
    r"^(\d{3}) \((\d+)\.(\d+)\.\d+\) ([\d-]+[ T][\d:.]+)Z? (.*?)\r?\n\.\.\.\r?$",
    re.MULTILINE | re.DOTALL,
)


class EventKind(IntEnum):
    Submitted = 0
    Executing = 1
    ExecutableError = 2
    Evicted = 4
    Terminated = 5
    ImageSize = 6
    ShadowException = 7
    Aborted = 9
    Suspended = 10
    Unsuspended = 11
    Held = 12
    Released = 13
    RemoteError = 21
    Disconnected = 22
    Reconnected = 23
    ReconnectFailed = 24
    FileTransfer = 40
    Other = -1

    @classmethod
    def _missing_(cls, value: object) -> "EventKind":
        return cls.Other

    def __repr__(self) -> str:
        return self.name


#: Events that tell nothing of a job's course, and whose number depends on timing.
ROUTINE = (EventKind.ImageSize, EventKind.FileTransfer, EventKind.Other)


@dataclass(frozen=True)
class JobEvent:
    #: "cluster.proc"
    job: str
    kind: EventKind
    #: Seconds since the epoch.
    time: float
    text: str

    def __repr__(self) -> str:
        return f"{self.kind.name}({self.text[:160]!r})"


def parse_events(text: str) -> list[JobEvent]:
    """An event that is still being written is left out."""
    return [
        JobEvent(
            f"{int(found[2])}.{int(found[3])}",
            EventKind(int(found[1])),
            datetime.fromisoformat(found[4]).replace(tzinfo=UTC).timestamp(),
            " ".join(found[5].split()),
        )
        for found in _EVENT.finditer(text)
    ]
