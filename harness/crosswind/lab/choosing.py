"""Chooses what a run's hosts are made of: namespaces where they are possible, else containers."""

from dataclasses import dataclass

from crosswind.model.errors import Unavailable
from crosswind.model.platforms import RuntimeName
from crosswind.runtimes.container.network import check_containers
from crosswind.runtimes.namespace.network import check_namespaces


@dataclass(frozen=True)
class Choice:
    runtime: RuntimeName
    #: Completes "using ...".
    reason: str = ""
    #: Why it cannot work here, with the remedy.
    problem: str = ""


def choose_runtime(named: RuntimeName | None) -> Choice:
    """A runtime that the user named is never exchanged for the other."""
    problems = []
    if named != "container":
        try:
            check_namespaces()
            return Choice("namespace", "the namespace runtime")
        except Unavailable as error:
            problems.append(str(error))
    if named != "namespace":
        try:
            engine = check_containers()
            instead = "".join(f" ({each.partition(';')[0]})" for each in problems)
            return Choice("container", f"the container runtime, on {engine}{instead}")
        except Unavailable as error:
            problems.append(str(error))
    return Choice(named or "namespace", problem=". Or, for containers: ".join(problems))
