"""What a test's evidence says happened, cut to the size of a page."""

import os
from dataclasses import dataclass
from pathlib import Path

from crosswind.condor.events import ROUTINE
from crosswind.condor.logs import parse_log
from crosswind.condor.redaction import redact
from crosswind.model.errors import UsageError
from crosswind.model.history import HISTORY_FILE, Event, load_history
from crosswind.model.results import Result

_ROUTINE = [kind.name for kind in ROUTINE]
_NOISY_LOGS = ("ProcLog", "SchedAuditLog", "XferStatsLog", "StarterLog.testing")
_LOG_TAIL = 64 * 1024
_MAX_LOGS = 60


@dataclass(frozen=True)
class Moment:
    event: Event
    #: How many like events in a row it stands for.
    times: int = 1


@dataclass(frozen=True)
class MergedLine:
    time: float
    origin: str
    text: str


def evidence_folder(result: Result, run_folder: Path) -> Path | None:
    """A record can come from anywhere, so it may point only into its own folder."""
    if not (result.evidence and os.path.isdir(folder := run_folder / result.evidence)):  # noqa: PTH112 - never raises
        return None
    return folder if run_folder.resolve() in folder.resolve().parents else None


def moments(folder: Path) -> list[Moment]:
    try:
        events = load_history(path) if (path := folder / HISTORY_FILE).is_file() else []
    except UsageError:
        return []
    kept: list[Moment] = []
    for event in events:
        if event.kind == "job" and event.detail.get("event") in _ROUTINE:
            continue
        if kept and (kept[-1].event.host, kept[-1].event.text) == (event.host, event.text):
            kept[-1] = Moment(kept[-1].event, kept[-1].times + 1)
        else:
            kept.append(Moment(event))
    return kept


def log_files(folder: Path) -> list[Path]:
    found = [*folder.glob("*/*Log*"), *folder.glob("*/*.out")]
    logs = [path for path in found if path.name not in _NOISY_LOGS and not path.is_symlink()]
    return [path for path in sorted(logs) if path.is_file() and path.stat().st_size][:_MAX_LOGS]


def log_tail(path: Path) -> str:
    with path.open("rb") as log:
        if skipped := max(0, path.stat().st_size - _LOG_TAIL):
            log.seek(skipped)
            log.readline()
        return redact(log.read().decode(errors="replace"))


def merged_logs(folder: Path, limit: int) -> list[MergedLine]:
    """The last lines of every host's logs in one order of time. Idle negotiation is left out."""
    lines = []
    for path in log_files(folder):
        parsed = parse_log(log_tail(path))
        # These two write every second, and would push everything else off the page.
        chatty = path.name in ("NegotiatorLog", "CollectorLog")
        origin = f"{path.parent.name}/{path.name}"
        lines += [MergedLine(n.time, origin, n.text[:500]) for n in parsed[-25 * chatty :]]
    return sorted(lines, key=lambda line: line.time)[-limit:]
