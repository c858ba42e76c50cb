"""`crosswind diagnose`."""

import json
import re
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from crosswind.diagnose.causes import load_causes
from crosswind.diagnose.diagnosis import Diagnosis, diagnose
from crosswind.diagnose.entries import printable
from crosswind.diagnose.paths import STANDARD_INPUT
from crosswind.model.errors import UsageError
from crosswind.model.results import RESULTS_FILE

_SHOWN = 20
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def main(options: Namespace) -> int:
    paths = [Path(each) for each in options.paths]
    since = None if options.since is None else _since(options.since)
    causes = load_causes([Path(each) for each in options.causes])
    diagnoses = {
        name: diagnose(*logs, since=since, dates=options.dates, causes=causes)
        for name, logs in _pools(paths).items()
    }
    logs = sum(each.logs for each in diagnoses.values())
    if not logs and list(diagnoses) == [""]:
        why = [printable(f"{each.file}: {each.reason}") for each in diagnoses[""].skipped]
        raise UsageError(
            f"{', '.join(options.paths)}: no HTCondor log in it; give files such as SchedLog and "
            f"StartLog{''.join(f'. Skipped {each}' for each in why)}"
        )
    if options.json:
        print(json.dumps(_record(diagnoses), indent=1))
        return 0
    for name, each in diagnoses.items():
        if name:
            print(f"== {name}{'' if each.findings else ': nothing found'}")
        for line in _text(each):
            print(line)
    if not diagnoses:
        print(
            "Nothing found: the run kept no logs. Passing tests keep theirs with --keep-evidence."
        )
    elif not any(each.findings for each in diagnoses.values()):
        period = f" since {since:%Y-%m-%d %H:%M:%S}" if since else ""
        print(f"Nothing found: no known cause of failure in {logs} log file(s){period}.")
    return 0


def _since(text: str) -> datetime:
    if ago := re.fullmatch(r"(\d{1,4}) ?([mhdw])", text.strip().lower()):
        return datetime.now() - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
    try:
        time = datetime.fromisoformat(text.strip().upper().replace("/", "-"))
    except ValueError:
        raise UsageError(
            f"--since {text}: put the year first, as in 2026-03-14 or '2026-03-14 09:30', "
            "or give an age, such as 90m, 12h or 3d"
        ) from None
    return time.astimezone().replace(tzinfo=None) if time.tzinfo else time


def _pools(paths: list[Path]) -> dict[str, list[Path]]:
    """Each test of a run had a pool of its own. All other paths are one pool, with no name."""
    pools = defaultdict(list)
    for path in paths:
        if path != STANDARD_INPUT and not path.exists():
            raise UsageError(f"{path}: no such file or folder; give logs, or a run's folder")
        if (path / RESULTS_FILE).is_file():
            for test in sorted(path.glob("evidence/*")):
                pools[str(test if len(paths) > 1 else test.relative_to(path))].append(test)
        else:
            pools[""].append(path)
    return dict(pools)


def _record(diagnoses: Mapping[str, Diagnosis]) -> dict[str, Any]:
    pools = diagnoses.items()
    return {
        "schema": 1,
        "logs": sum(each.logs for _, each in pools),
        "unreadable": [problem for _, each in pools for problem in each.unreadable],
        "findings": [{**f.model_dump(), "evidence": name} for name, d in pools for f in d.findings],
        "errors": [{**e.model_dump(), "evidence": name} for name, d in pools for e in d.errors],
        "skipped": [
            {"file": each.file, "reason": each.reason, "evidence": name}
            for name, diagnosis in pools
            for each in diagnosis.skipped
        ],
        "doubts": [{"text": text, "evidence": name} for name, d in pools for text in d.doubts],
    }


def _text(diagnosis: Diagnosis) -> Iterator[str]:
    for finding in diagnosis.findings[:_SHOWN]:
        yield finding.as_text() + "\n"
    if len(diagnosis.findings) > _SHOWN:
        yield f"And {len(diagnosis.findings) - _SHOWN} more, which --json lists."
    if diagnosis.errors:
        yield "The most frequent error lines that match no known cause:"
        for each in diagnosis.errors[: 3 if diagnosis.findings else None]:
            yield f"  {each.count} x {each.file}:{each.line}: {each.text}"
    yield from (printable(f"In doubt: {doubt}", 1000) for doubt in diagnosis.doubts)
    yield from (printable(f"Not read in full: {each}", 1000) for each in diagnosis.unreadable)
    by_reason = defaultdict(list)
    for skipped in diagnosis.skipped:
        if not skipped.unreadable:
            by_reason[printable(skipped.reason)].append(printable(skipped.file))
    yield from (f"Skipped ({reason}): {', '.join(files)}" for reason, files in by_reason.items())
