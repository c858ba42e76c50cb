"""What happened in one lab, in order: `history.jsonl` in a test's evidence."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from crosswind.model import files
from crosswind.model.errors import UsageError
from crosswind.model.results import Seconds

HISTORY_FILE = "history.jsonl"


@dataclass(frozen=True)
class Event:
    #: Seconds since the epoch.
    time: Seconds
    #: "host", "connection", "fault", "slot", "job" or "run". Readers pass over other kinds.
    kind: str
    host: str
    #: The event in words.
    text: str
    detail: dict[str, Any] = field(default_factory=dict)


_EVENTS = TypeAdapter(list[Event])


def save_history(events: Iterable[Event], path: Path) -> None:
    rows = [{"schema": 1}, *(asdict(event) for event in sorted(events, key=lambda e: e.time))]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def load_history(path: Path) -> list[Event]:
    lines = files.read_text(path, files.MAX_RECORD_BYTES).splitlines()
    try:
        header, *rows = (files.parse(line, json.loads, path, "JSON") for line in lines)
        if header["schema"] != 1:
            raise UsageError(f"{path}: schema: this Crosswind reads 1, not {header['schema']!r}")
        return _EVENTS.validate_python(rows)
    except (ValueError, KeyError, TypeError):
        fix = f"give a whole {HISTORY_FILE} from its evidence"
        raise UsageError(f"{path}: not a history that a run wrote; {fix}") from None
