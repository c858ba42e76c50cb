"""`--hold`: keeps the first lab that fails, for `crosswind shell`."""

from collections.abc import Callable

import filelock

from crosswind.lab.registry import serve
from crosswind.run.attempts import Attempt


def hold(attempt: Attempt, say: Callable[[str], None]) -> None:
    """Until Ctrl-C, unless another worker already holds a lab."""
    lab, first = attempt.lab, filelock.FileLock(attempt.options.out / ".held")
    if lab is None or not lab.nodes:
        return
    try:
        first.acquire(blocking=False)
    except filelock.Timeout:
        return
    hosts = ", ".join(node.name for node in lab.nodes)
    words = f"holding the lab of {attempt.case.test}. `crosswind shell HOST` enters one of {hosts}"
    serve(lab, lambda: say(f"{words}; Ctrl-C ends the run."))
