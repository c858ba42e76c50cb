"""Chooses what a run's labs are made of: the first runtime that works on this machine."""

from collections.abc import Sequence
from dataclasses import dataclass

from crosswind.model.errors import Unavailable
from crosswind.runtimes.runtime import LabRuntime


@dataclass(frozen=True)
class Choice:
    runtime: LabRuntime
    #: Completes "using ...".
    reason: str = ""
    #: Why it cannot work here, with the remedy.
    problem: str = ""


def choose_runtime(candidates: Sequence[LabRuntime]) -> Choice:
    """Where none works, the first, with the remedies of all."""
    problems: list[str] = []
    for runtime in candidates:
        try:
            ground = runtime.check()
        except Unavailable as error:
            problems.append(f"Or, for {runtime.name}s: {error}" if problems else str(error))
        else:
            on = f", on {ground}" if ground else ""
            instead = "".join(f" ({each.partition(';')[0]})" for each in problems)
            return Choice(runtime, f"the {runtime.name} runtime{on}{instead}")
    return Choice(candidates[0], problem=". ".join(problems))
