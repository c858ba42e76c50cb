"""The entries of a plan's schedule that name a class: its faults and its workloads."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from crosswind.chaos.workload import MAX_SECONDS, Workload
from crosswind.fabric.commands import COMMANDS
from crosswind.faults.fault import Fault
from crosswind.faults.kinds import Kind
from crosswind.model.files import BadKey, Table, suggest

K = TypeVar("K", bound=Kind)

Daemon = Literal[
    "", "master", "collector", "negotiator", "schedd", "shadow", "startd", "starter", "shared_port"
]

#: Saved plans give these a `command`, `replies` or `reverse` that they have no use for.
_LENIENT = (
    *("reset", "lose_reply", "stall", "cut", "latency", "bandwidth", "slice", "reset_open"),
    *("kill_caller", "kill_callee", "partition", "block", "loss", "dns_failing"),
    *("kill", "freeze", "power_off", "vacate"),
)


class _Entry(Table):
    """Keys that it does not declare are arguments of the class that `kind` names."""

    model_config = ConfigDict(extra="allow")

    def _build(self, spec: type[K], find: Callable[[str], Any]) -> K:
        taken, declared = spec.plan_keys(), type(self).model_fields
        for key in self.model_extra or ():
            if key not in taken:
                known = dict.fromkeys([*declared, *taken])
                raise BadKey(key, f"unknown key of {spec.kind}; {suggest(key, known)}")
        given = self.model_dump(exclude_defaults=True)
        return spec.from_table({key: given[key] for key in taken if key in given}, find)


class ScheduledFault(_Entry):
    """One fault, with when it begins and how long it lasts. docs/faults.md has each kind's keys."""

    kind: Annotated[str, AfterValidator(lambda kind: Fault.named(kind).kind)]
    at: float = Field(default=0, ge=0, le=MAX_SECONDS)
    #: From `at`, it also waits for a job to be running.
    when_running: bool = False
    #: The plan does not rely on it, so it may hit nothing.
    optional: bool = False
    host: str = ""
    #: The other end of a link, which `host` calls.
    peer: str = ""
    command: str = ""
    #: It waits for this one connection, counted from `at`. With 0 it takes all while it lasts.
    nth: int = Field(default=0, ge=0, lt=1 << 31)
    #: How long it lasts; with `nth`, from its hit.
    seconds: float = Field(default=0, ge=0, le=MAX_SECONDS)
    daemon: Daemon = ""
    #: The fault's measure, such as the bytes of a cut or the milliseconds of latency.
    amount: int = Field(default=0, ge=0, lt=1 << 31)
    #: A cut or slice of what `peer` sends, or a block that answers with a refusal.
    replies: bool = False
    #: `peer` is behind CCB.
    reverse: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        taken = self.spec.plan_keys()
        if not self.host and "host" in taken:
            raise BadKey("host", "missing; add it")
        for key in ("peer", "daemon", "amount"):
            if (key in taken) != bool(getattr(self, key)):
                fix = "needs one; add it" if key in taken else "takes none; remove it"
                raise BadKey(key, f"{self.kind} {fix}")
        for key in sorted({"command", "replies", "reverse"} & self.model_fields_set - {*taken}):
            if self.kind not in _LENIENT and (getattr(self, key) or hasattr(self.spec, key)):
                raise BadKey(key, f"{self.kind} takes none; its keys are {', '.join(taken)}")
        if self.peer and self.peer == self.host:
            raise BadKey("peer", "a link has two ends; name another host")
        is_number = self.command.isdecimal() and len(self.command) <= 10
        if self.command and self.command not in COMMANDS and not is_number:
            raise BadKey("command", f"unknown command; {suggest(self.command, COMMANDS)}")
        self.build(str)
        return self

    @property
    def spec(self) -> type[Fault]:
        return Fault.named(self.kind)

    def build(self, find: Callable[[str], Any]) -> Fault:
        """`find` gives the host of a name."""
        return self._build(self.spec, find)

    @property
    def victim(self) -> str:
        """The host of `daemon`."""
        return str(getattr(self, self.spec.victim))

    def __str__(self) -> str:
        what = [self.kind, self.daemon, self.command, f"no. {self.nth}" * (self.nth > 1)]
        where = f"{self.host} -> {self.peer}" if self.peer else f"on {self.host}"
        return " ".join(filter(None, [*what, self.host and where]))


class ScheduledWorkload(_Entry):
    """A workload of the user's own, with when it begins."""

    kind: Annotated[str, AfterValidator(lambda kind: Workload.named(kind).kind)]
    at: float = Field(default=0, ge=0, le=MAX_SECONDS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.build(str)
        return self

    @property
    def spec(self) -> type[Workload]:
        return Workload.named(self.kind)

    def build(self, find: Callable[[str], Any]) -> Workload:
        return self._build(self.spec, find)
