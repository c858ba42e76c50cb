"""How long single commands and one job take."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import upstream
from crosswind.faults.faults import Faults
from crosswind.lab.evidence import collect_evidence
from measuring import BIN, TOP, built_lab, seconds_of, show, timed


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
        argv = [BIN / "crosswind", "diagnose", temporary]
        began = time.monotonic()
        _, status, used = os.wait4(subprocess.Popen(argv, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    print(
        f"diagnose, 1 GB: {time.monotonic() - began:.1f} s, "
        f"{used.ru_utime + used.ru_stime:.1f} s of CPU, at most {used.ru_maxrss / 1024:.0f} MB"
    )
