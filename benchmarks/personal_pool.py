"""Runs on a host: one job in a personal pool under Ornithology. Prints the seconds it took."""

import tempfile
import time
from pathlib import Path

from ornithology.condor import Condor
from ornithology.handles import ClusterState

with tempfile.TemporaryDirectory() as folder:
    began = time.monotonic()
    with Condor(Path(folder, "pool")) as pool:
        job = pool.submit({"executable": "/bin/true", "log": f"{folder}/events"})
        if not job.wait(condition=ClusterState.all_complete, timeout=60):
            raise SystemExit("the job did not complete")
    print(time.monotonic() - began)
