"""The `faults` fixture: it applies faults to a lab, and keeps them until the test ends."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any

from crosswind.faults.fault import Fault
from crosswind.faults.streams import AimedFault
from crosswind.lab.lab import Lab
from crosswind.model.errors import FaultMissed
from crosswind.model.files import suggest

#: A method's signature shows these as `**aiming`.
_AIMING = ("at", "nth", "times", "port", "reverse")


def _method(kind: type[Fault]) -> Callable[..., Fault]:
    """A method that takes the arguments of a fault's class, and applies the fault."""

    def method(self: "Faults", /, *arguments: Any, **keywords: Any) -> Fault:
        __tracebackhide__ = True
        return self.apply(kind(*arguments, **keywords))

    shown = list(inspect.signature(kind).parameters.values())
    if issubclass(kind, AimedFault):
        shown = [each for each in shown if each.name not in _AIMING]
        shown.append(inspect.Parameter("aiming", inspect.Parameter.VAR_KEYWORD))
    first = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    vars(method)["__signature__"] = inspect.Signature([first, *shown], return_annotation=Fault)
    method.__doc__ = kind.__doc__
    return method


class Faults:
    """Each kind of fault, a user's own too, is a method that applies it at once and returns it."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.applied: list[Fault] = []

    def apply(self, fault: Fault) -> Fault:
        """Applies a copy, and returns that, so that one fault can be applied again."""
        self.applied.append(fault := copy.copy(fault).begin(self.lab))
        fault.confirm()
        return fault

    def heal_all(self) -> None:
        for fault in reversed(self.applied):
            fault.heal()

    def prove(self) -> None:
        """Raises `FaultMissed` unless every fault has hit."""
        if missed := [str(fault) for fault in self.applied if not fault.hits()]:
            raise FaultMissed(f"{'; '.join(missed)} hit nothing, so the test proves nothing")

    def __getattr__(self, kind: str) -> Callable[..., Fault]:
        if kind not in Fault.kinds:
            raise AttributeError(f"there is no fault {kind!r}; {suggest(kind, Fault.kinds)}")
        return functools.partial(_method(Fault.named(kind)), self)


# So that `dir` and `help` show the shipped ones.
for _kind in Fault.kinds.values():
    setattr(Faults, _kind.kind, _method(_kind))
