"""What the benchmarks share: a lab, a stopwatch, and a run with its share of the CPU."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from crosswind.lab.lab import Lab
from crosswind.model.platforms import LINUX_X86_64, Target
from crosswind.model.topology import load_topology
from crosswind.run.flags import add_lab_options
from crosswind.run.options import lab_settings

BIN = Path(sys.executable).parent
TOP = Path(__file__).resolve().parents[1]

#: By test.
Outcomes = dict[str, str]


@contextlib.contextmanager
def built_lab(topology: str = "single", **hosts: dict[str, object]) -> Iterator[Lab]:
    parser = ArgumentParser()
    add_lab_options(parser.add_argument)
    settings, shape = lab_settings(parser.parse_args([])), load_topology(topology, hosts)
    with Lab(shape, settings.place(shape, Target(LINUX_X86_64)), settings) as lab:
        lab.build()
        yield lab


def seconds_of(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def show(what: str, seconds: Sequence[float]) -> float:
    spread = f"{min(seconds):.2f} to {max(seconds):.2f}, {len(seconds)} runs"
    print(f"{what}: median {statistics.median(seconds):.2f} s ({spread})", flush=True)
    return statistics.median(seconds)


def timed(what: str, work: Callable[[], object], times: int) -> None:
    show(what, [seconds_of(work) for _ in range(times)])


def _busy_seconds() -> float:
    user, nice, system, _, _, irq, softirq = Path("/proc/stat").read_text().split()[1:8]
    return sum(map(int, (user, nice, system, irq, softirq))) / os.sysconf("SC_CLK_TCK")


def _python_seconds(seen: dict[str, float]) -> None:
    """Notes the CPU time of each process of this interpreter: controller, workers and routers."""
    python = Path(sys.executable).resolve()
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (folder / "exe").readlink() == python and folder.name != str(os.getpid()):
                fields = (folder / "stat").read_text().rpartition(") ")[2].split()
                ticks = int(fields[11]) + int(fields[12])
                seen[f"{folder.name} {fields[19]}"] = ticks / os.sysconf("SC_CLK_TCK")


def run(*arguments: str) -> Outcomes:
    """Prints a run's time and the harness's share of the CPU, and returns its outcomes."""
    out = TOP / "reports/runs" / f"bench-{time.time_ns()}"
    argv = [str(BIN / "crosswind"), "run", f"--out={out}", *arguments]
    seen: dict[str, float] = {}
    began, busy = time.monotonic(), _busy_seconds()
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            _python_seconds(seen)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(2)
    seconds, share = time.monotonic() - began, sum(seen.values()) / (_busy_seconds() - busy)
    print(
        f"run {' '.join(arguments)}: exit {process.returncode} in {seconds:.0f} s, "
        f"harness {share:.0%} of the CPU, in {out.name}",
        flush=True,
    )
    results = json.loads((out / "results.json").read_text())["results"]
    return {each["test"]: each["outcome"] for each in results}
