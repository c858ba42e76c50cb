"""The `faults` fixture: it applies faults to a lab, and keeps them until the test ends."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Concatenate, ParamSpec

from crosswind.faults import daemons, machines, names, packets, streams
from crosswind.faults.fault import Fault
from crosswind.lab.lab import Lab
from crosswind.model.errors import FaultMissed
from crosswind.model.files import suggest

P = ParamSpec("P")

#: A method's signature shows these as `**aiming`.
_AIMING = ("at", "nth", "times", "port", "reverse")


def _method(kind: Callable[P, Fault]) -> Callable[Concatenate["Faults", P], Fault]:
    """A method that takes the arguments of a fault's class, and applies the fault."""

    def method(self: "Faults", /, *arguments: P.args, **keywords: P.kwargs) -> Fault:
        __tracebackhide__ = True
        return self.apply(kind(*arguments, **keywords))

    shown = list(inspect.signature(kind).parameters.values())
    if isinstance(kind, type) and issubclass(kind, streams.AimedFault):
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

    # A fault needs no line here. One lets editors and type checkers know its arguments.
    reset = _method(streams.Reset)
    lose_reply = _method(streams.LoseReply)
    stall = _method(streams.Stall)
    cut = _method(streams.Cut)
    latency = _method(streams.Latency)
    bandwidth = _method(streams.Bandwidth)
    slice = _method(streams.Slice)
    reset_open = _method(streams.ResetOpen)
    block = _method(packets.Block)
    partition = _method(packets.Partition)
    loss = _method(packets.Loss)
    nat = _method(packets.Nat)
    forget_idle = _method(packets.ForgetIdle)
    dns_mismatch = _method(names.DnsMismatch)
    dns_wrong = _method(names.DnsWrong)
    dns_moved = _method(names.DnsMoved)
    dns_alias = _method(names.DnsAlias)
    dns_missing = _method(names.DnsMissing)
    dns_failing = _method(names.DnsFailing)
    dns_slow = _method(names.DnsSlow)
    kill = _method(daemons.Kill)
    freeze = _method(daemons.Freeze)
    restart = _method(daemons.Restart)
    kill_caller = _method(daemons.KillCaller)
    kill_callee = _method(daemons.KillCallee)
    vacate = _method(daemons.Vacate)
    power_off = _method(machines.PowerOff)
    pause = _method(machines.Pause)
    link_down = _method(machines.LinkDown)
    full_disk = _method(machines.FullDisk)
    renumber = _method(machines.Renumber)
