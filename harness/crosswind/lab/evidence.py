"""Keeps what is needed to understand a lab after it is gone.

history.jsonl     everything that happened, in order
HOST/*Log         each daemon's log
HOST/config.txt   the effective configuration
HOST/ads.json     a manager's collector, a submit host's queue, an execute host's own slots
HOST/processes.txt
HOST/jobs/N/      each submission's description, events and output
HOST/core*        what a crash left, and beside it its backtrace, HOST/core*.backtrace.txt
HOST/sanitizer.*  what a sanitizer reported
router.pcap       with `--pcap`

Text has its secrets taken out. Cores and the capture are as they were, and only for their owner.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from crosswind.condor.node import Node
from crosswind.condor.redaction import redact
from crosswind.lab.history import history
from crosswind.lab.lab import Lab, in_parallel
from crosswind.model.errors import HarnessError, ToolFailed
from crosswind.model.history import HISTORY_FILE, save_history

#: A daemon may be frozen, and must not hold up the rest.
_DEADLINE = 8
_MAX_JOB_FILES = 40

Fetch = Callable[[], str | bytes]


def collect_evidence(lab: Lab, folder: Path) -> None:
    """Keeps all that can be had. What cannot is named in `missing.txt`."""
    folder.mkdir(parents=True, exist_ok=True)
    missing: list[str] = []

    def keep(path: Path, fetch: Fetch) -> None:
        try:
            content = fetch()
        except (HarnessError, ToolFailed, OSError) as error:
            missing.append(f"{path.relative_to(folder)}: {error}\n")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                path.write_text(redact(content), encoding="utf-8", newline="")
            else:
                path.touch(0o600)
                path.write_bytes(content)

    def keep_host(node: Node) -> None:
        try:
            files = _files(node)
        except (HarnessError, OSError) as error:
            missing.append(f"{node}: {error}\n")
        else:
            for name, fetch in files.items():
                keep(folder / node.name / name, fetch)

    in_parallel(keep_host, lab.nodes)
    if lab.settings.pcap and lab.nodes:
        keep(folder / "router.pcap", lab.fabric.captured)
    try:
        save_history(history(lab) if lab.nodes else lab.notes, folder / HISTORY_FILE)
    except (HarnessError, OSError) as error:
        missing.append(f"{HISTORY_FILE}: {error}\n")
    if missing:
        (folder / "missing.txt").write_text(redact("".join(missing)), encoding="utf-8")


def _files(node: Node) -> dict[str, Fetch]:
    def reader(path: str) -> Fetch:
        return lambda: node.host.read(path).decode(errors="replace")

    files = {name: reader(f"{node.logs.folder}/{name}") for name in node.logs.names()}
    for submission in dict.fromkeys(job.submission for job in node.jobs):
        names = node.host.list_folder(submission.folder)
        for name in [n for n in names if not n.startswith(("input", "output."))][:_MAX_JOB_FILES]:
            files[f"jobs/{submission.name}/{name}"] = reader(f"{submission.folder}/{name}")
    for path in node.stacks.cores():
        name = path.rpartition("/")[2]
        files[name] = partial(node.host.read, path)
        files[f"{name}.backtrace.txt"] = partial(node.stacks.of_core, path)
    for name, text in node.sanitizer_files().items():
        files[name] = partial(node.stacks.symbolised, text)
    return {
        **files,
        "processes.txt": lambda: "".join(
            f"{p.pid} {p.parent} {'stopped ' * p.stopped}{p.cpu_seconds:.2f}s {p.command}\n"
            for p in node.host.processes()
        ),
        "config.txt": lambda: node.tool("condor_config_val", "-summary", deadline=_DEADLINE),
        "ads.json": lambda: _ads(node),
    }


def _ads(node: Node) -> str:
    queries = {
        "manager": lambda: node.status("-any", deadline=_DEADLINE),
        "submit": lambda: node.query("condor_q", "-allusers", deadline=_DEADLINE),
        "execute": lambda: node.direct_slots(deadline=_DEADLINE),
    }
    ads = [dict(ad) for role in node.placement.roles for ad in queries[role]()]
    return json.dumps(ads, indent=1, sort_keys=True) + "\n"
