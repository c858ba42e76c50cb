"""Compares HTCondor's timers in pool time with the same timers in real time.

As a pytest plugin, this module puts every lab on the machine's own clock, with nothing preloaded.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from crosswind.lab import lab
from crosswind.waiting.clocks import Clock
from measuring import BIN

SELECTION = ("suites/timers/test_defaults.py", "-k", "linux-x86_64", "-n", "10", "--timeout=0")


class _RealTime(Clock):
    #: So that deadlines allow for the default timers.
    allowance = 1200

    def __init__(self, *_: object) -> None:
        super().__init__()

    def join(self, *_: object) -> None:
        """No host gets the library."""


def pytest_configure() -> None:
    vars(lab)["PoolClock"] = _RealTime


def _measure(*options: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as out:
        argv = [str(BIN / "crosswind"), "run", f"--out={out}", *SELECTION, *options]
        subprocess.run(
            argv, env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)}, check=True
        )
        results = json.loads(Path(out, "results.json").read_text())["results"]
    return {each["requirement"]: each["measured"]["pool seconds"] for each in results}


def compare() -> None:
    skipping, real = _measure(), _measure("-p", "pool_time")
    for row in sorted(real):
        agrees = abs(skipping[row] - real[row]) <= max(2, 0.05 * real[row])
        print(
            f"{row}: {real[row]} s real, {skipping[row]} s in pool time",
            *["DIFFERS"] * (not agrees),
        )
