"""Measures the figures in docs/performance.md. Run it as root, on a quiet machine, when warm.

python benchmarks/bench.py [NAME]...
"""

import sys
from collections.abc import Callable

import pool_time
import scale
import speed
import steadiness
from measuring import run

USUAL: dict[str, Callable[[], object]] = {
    "diagnose": speed.diagnose,
    "one-job": speed.one_job,
    "commands": speed.commands,
    "flocking": lambda: run("-m", "flocking"),
    "smoke": lambda: run("--profile=smoke"),
    "hosts": lambda: scale.hosts([27, 270]),
}
LONG: dict[str, Callable[[], object]] = {
    "release": lambda: run("--profile=release"),
    "pool-time": pool_time.compare,
    "hosts-1000": lambda: scale.hosts([1000]),
    "steady-smoke": lambda: steadiness.repeat("smoke", 20),
    "steady-release": lambda: steadiness.repeat("release", 3),
    "starved-smoke": lambda: [steadiness.starve(hogs, "--profile=smoke") for hogs in (16, 32)],
    "starved-claims": lambda: steadiness.starve(16, "-m", "claim or flocking", "-k", "x86_64"),
}

if __name__ == "__main__":
    benchmarks = {**USUAL, **LONG}
    if unknown := set(sys.argv[1:]) - benchmarks.keys():
        sys.exit(f"no benchmark {min(unknown)!r}; choose from {', '.join(benchmarks)}")
    for name in sys.argv[1:] or USUAL:
        benchmarks[name]()
