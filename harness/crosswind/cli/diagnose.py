"""`crosswind diagnose`."""

import json
from argparse import Namespace
from pathlib import Path

from crosswind.diagnose.diagnosis import diagnose
from crosswind.model.errors import UsageError
from crosswind.model.results import RESULTS_FILE

_SHOWN = 20


def main(options: Namespace) -> int:
    top = Path(options.folder)
    if not top.exists():
        raise UsageError(f"{top}: no such file or folder; give a run's folder, or one with logs")
    # Each test of a run had a pool of its own.
    is_run = (top / RESULTS_FILE).is_file()
    pools = (
        {str(p.relative_to(top)): p for p in sorted(top.glob("evidence/*"))}
        if is_run
        else {"": top}
    )
    diagnoses = {name: diagnose(folder) for name, folder in pools.items()}
    logs = sum(each.logs for each in diagnoses.values())
    unreadable = [problem for each in diagnoses.values() for problem in each.unreadable]
    if not logs and not is_run and not any(each.findings for each in diagnoses.values()):
        problem = unreadable[0] if unreadable else "no HTCondor log in it"
        raise UsageError(f"{top}: {problem}; copy files such as SchedLog and StartLog there")
    if options.json:
        found = [
            {**finding.model_dump(), "evidence": name}
            for name, each in diagnoses.items()
            for finding in each.findings
        ]
        record = {"schema": 1, "logs": logs, "unreadable": unreadable, "findings": found}
        print(json.dumps(record, indent=1))
        return 0
    for name, each in diagnoses.items():
        if name:
            print(f"== {name}{'' if each.findings else ': nothing found'}")
        for finding in each.findings[:_SHOWN]:
            print(finding.as_text(), end="\n\n")
        if len(each.findings) > _SHOWN:
            print(f"And {len(each.findings) - _SHOWN} more, which --json lists.")
    for problem in unreadable:
        print(f"Not read in full: {problem}")
    if is_run and not pools:
        print(
            "Nothing found: the run kept no logs. Passing tests keep theirs with --keep-evidence."
        )
    elif not any(each.findings for each in diagnoses.values()):
        print(f"Nothing found: no known cause of failure in {logs} log file(s).")
    return 0
