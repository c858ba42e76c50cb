"""Whether a profile gives the same outcomes again, and on a busy machine."""

import contextlib
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence

from measuring import Outcomes, run


@contextlib.contextmanager
def hogs(number: int) -> Iterator[None]:
    # A session each, since the scheduler may share the CPU out by session.
    argv = ["setpriv", "--pdeathsig", "KILL", "sh", "-c", "while :; do :; done"]
    processes = [subprocess.Popen(argv, start_new_session=True) for _ in range(number)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _tally(runs: Sequence[Outcomes]) -> str:
    counts = Counter(outcome for each in runs for outcome in each.values())
    return ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items()))


def repeat(profile: str, times: int) -> None:
    runs = []
    for number in range(times):
        with hogs(2 * (number % 2)):
            runs.append(run(f"--profile={profile}"))
    print(
        f"{profile}: {runs.count(runs[0])} of {times} runs have the outcomes of the first; "
        f"every second had two hogs; tests in all: {_tally(runs)}"
    )
    for test in sorted({test for each in runs for test in each}):
        if len(set(outcomes := [each.get(test, "absent") for each in runs])) > 1:
            print(f"  {test}: {', '.join(outcomes)}")


def starve(number: int, *selection: str) -> None:
    """No test may be `failed` here, though any may be an `error`."""
    with hogs(number):
        outcomes = run(*selection)
    print(f"  beside {number} hogs: {_tally([outcomes])}", flush=True)
