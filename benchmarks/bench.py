"""Measures the figures in docs/performance.md. Run it as root, on a quiet machine, when warm.

python benchmarks/bench.py [NAME]...
"""

import contextlib
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import upstream

from crosswind.faults.faults import Faults
from crosswind.lab.evidence import collect_evidence
from crosswind.lab.lab import Lab
from crosswind.model.platforms import LINUX_X86_64, Target
from crosswind.model.topology import load_topology
from crosswind.plugin.choices import lab_settings
from crosswind.plugin.options import add_lab_options
from crosswind.testing import DEFAULT

BIN = Path(sys.executable).parent
TOP = Path(__file__).resolve().parents[1]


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


def command(program: str, *arguments: str) -> Callable[[], object]:
    argv = [str(BIN / program), *arguments]
    return lambda: subprocess.run(argv, cwd=TOP, capture_output=True, check=True)


def one_job() -> None:
    def work() -> None:
        with built_lab() as lab:
            lab.start()
            lab.submit.start_job(seconds=0).finish()

    # In turns, so that both meet the same machine. No daemon of this lab is started.
    with built_lab() as idle:
        host = idle.execute.host
        upstream.install(host)
        pairs = [(seconds_of(work), upstream.one_job_seconds(host)) for _ in range(7)]
    ours, theirs = zip(*pairs, strict=True)
    ratio = show("three hosts: up, one job, down", ours) / show("Ornithology, one host", theirs)
    print(f"  a ratio of {ratio:.2f}")


def commands() -> None:
    timed("crosswind --help", command("crosswind", "--help"), 9)
    timed("collecting the suites", command("pytest", "--collect-only", "-q"), 5)
    timed("one test by hand", command("pytest", "-k", "slot_describes_its_host"), 3)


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


def run(*arguments: str) -> Counter[tuple[str, ...]]:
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
    return Counter((each["test"], each["requirement"], each["outcome"]) for each in results)


@contextlib.contextmanager
def hogs(number: int) -> Iterator[None]:
    # A session each, since the scheduler may share the CPU out by session.
    argv = ["sh", "-c", "while :; do :; done"]
    processes = [subprocess.Popen(argv, start_new_session=True) for _ in range(number)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def steadiness(profile: str, times: int) -> None:
    outcomes = []
    for number in range(times):
        with hogs(2 * (number % 2)):
            outcomes.append(run(f"--profile={profile}"))
    same = sum(each == outcomes[0] for each in outcomes)
    print(
        f"{profile}: {same} of {times} runs have the outcomes of the first; every second had hogs"
    )
    for test, requirement, outcome in {key for each in outcomes for key in each - outcomes[0]}:
        print(f"  {requirement} {test}: also {outcome}")


def _available_megabytes() -> float:
    return int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0]) / 1024


def hosts(sizes: Sequence[int]) -> None:
    knobs = {"UPDATE_INTERVAL": DEFAULT, "POLLING_INTERVAL": DEFAULT}
    for size in sizes:
        other = {"pool": "home", "roles": ["execute"], "platform": "other", "count": size // 2}
        began, free = time.monotonic(), _available_megabytes()
        with built_lab(worker={"count": size - size // 2}, other=other) as lab:
            for node in lab.nodes:
                node.configure(**knobs, MASTER_UPDATE_INTERVAL=DEFAULT)
            lab.start()
            seconds, used = time.monotonic() - began, free - _available_megabytes()
        print(
            f"{size} execute hosts: all advertised in {seconds:.1f} s and {used:.0f} MB "
            f"({seconds / size:.3f} s and {used / size:.1f} MB a host); "
            f"down in {time.monotonic() - began - seconds:.1f} s",
            flush=True,
        )


def diagnose() -> None:
    """A gigabyte made by repeating the logs of a pool that runs jobs and has claims reset."""
    with tempfile.TemporaryDirectory() as temporary, built_lab() as lab:
        folder = Path(temporary)
        lab.start()
        for job in lab.submit.start_jobs(8, seconds=0):
            job.finish()
        fault = Faults(lab).reset(lab.submit, lab.execute, at="REQUEST_CLAIM")
        lab.submit.start_job(request_cpus=4)
        fault.wait_for_hits(3)
        collect_evidence(lab, folder)
        lab.close()
        logs = {path: path.read_bytes() for path in folder.glob("*/*Log*")}
        for path, text in logs.items():
            with path.open("ab") as log:
                log.writelines(text for _ in range(2**30 // sum(map(len, logs.values()))))
        timed("diagnose, 1 GB", command("crosswind", "diagnose", temporary), 1)
    print(f"  at most {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024:.0f} MB")


USUAL: dict[str, Callable[[], object]] = {
    "diagnose": diagnose,
    "one-job": one_job,
    "commands": commands,
    "flocking": lambda: run("-m", "flocking"),
    "smoke": lambda: run("--profile=smoke"),
    "hosts": lambda: hosts([27, 270]),
}
LONG: dict[str, Callable[[], object]] = {
    "release": lambda: run("--profile=release"),
    "hosts-1000": lambda: hosts([1000]),
    "steady-smoke": lambda: steadiness("smoke", 20),
    "steady-release": lambda: steadiness("release", 3),
}

if __name__ == "__main__":
    benchmarks = {**USUAL, **LONG}
    if unknown := set(sys.argv[1:]) - benchmarks.keys():
        sys.exit(f"no benchmark {min(unknown)!r}; choose from {', '.join(benchmarks)}")
    for name in sys.argv[1:] or USUAL:
        benchmarks[name]()
