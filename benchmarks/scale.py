"""What each further execute host costs."""

import time
from collections.abc import Sequence
from pathlib import Path

from crosswind.testing import DEFAULT
from measuring import built_lab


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
