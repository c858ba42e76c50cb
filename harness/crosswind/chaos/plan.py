"""A plan: a pool, the jobs to submit to it and the faults to apply, each at its time."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from crosswind.fabric.commands import COMMANDS
from crosswind.model import files
from crosswind.model.errors import UsageError
from crosswind.model.files import BadKey, Document, Table, suggest
from crosswind.model.topology import Config, load_topology

PLAN_FILE = "plan.toml"
#: The longest that a plan may be, in seconds.
MAX_SECONDS = 86_400

Kind = Literal[
    "reset",
    "lose_reply",
    "stall",
    "cut",
    "latency",
    "bandwidth",
    "slice",
    "kill_caller",
    "kill_callee",
    "reset_open",
    "partition",
    "block",
    "loss",
    "dns_failing",
    "kill",
    "freeze",
    "power_off",
    "vacate",
]
Daemon = Literal[
    "", "collector", "negotiator", "schedd", "shadow", "startd", "starter", "shared_port"
]

_ON_ONE_HOST = ("dns_failing", "kill", "freeze", "power_off", "vacate")
_ON_A_DAEMON = ("kill", "freeze", "kill_caller", "kill_callee")
_MEASURED = ("cut", "latency", "bandwidth", "slice", "loss")


class Batch(Table):
    """One run of `condor_submit`."""

    #: Seconds from the start of the plan.
    at: float = Field(default=0, ge=0, le=MAX_SECONDS)
    host: str = "submit"
    count: int = Field(default=1, ge=1, le=1000)
    #: Unset, the last job runs until every `when_running` fault is over; the others end at once.
    seconds: int | None = Field(default=None, ge=0, le=MAX_SECONDS)
    input_bytes: int = Field(default=1024, ge=0, le=64 << 20)
    exit_code: int = Field(default=0, ge=0, le=255)
    chatty: bool = False
    #: The hosts on which its jobs may run. Empty for all.
    on: list[str] = []
    #: Further lines of the submit file.
    commands: dict[str, str | int | bool] = {}


class Blow(Table):
    """One fault. Most kinds are the methods of the `faults` fixture."""

    kind: Kind
    at: float = Field(default=0, ge=0, le=MAX_SECONDS)
    #: From `at`, it also waits for a job to be running.
    when_running: bool = False
    host: str
    #: The other end of a link, which `host` calls.
    peer: str = ""
    command: str = ""
    #: It waits for this one connection, counted from `at`. With 0 it takes all while it lasts.
    nth: int = Field(default=0, ge=0)
    #: How long it lasts; with `nth`, from its hit.
    seconds: float = Field(default=0, ge=0, le=MAX_SECONDS)
    daemon: Daemon = ""
    #: Bytes of a cut or a slice, milliseconds of latency, kB/s of bandwidth, per cent of loss.
    amount: int = Field(default=0, ge=0, lt=1 << 31)
    #: A cut or slice of what `peer` sends, or a block that answers with a refusal.
    replies: bool = False
    #: `peer` is behind CCB.
    reverse: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        needs = {
            "peer": self.kind not in _ON_ONE_HOST,
            "daemon": self.kind in _ON_A_DAEMON,
            "amount": self.kind in _MEASURED,
        }
        for key, needed in needs.items():
            if needed != bool(getattr(self, key)):
                fix = "needs one; add it" if needed else "takes none; remove it"
                raise BadKey(key, f"{self.kind} {fix}")
        if self.peer == self.host:
            raise BadKey("peer", "a link has two ends; name another host")
        if self.kind == "loss" and self.amount > 100:
            raise BadKey("amount", "loss is in per cent; give 1 to 100")
        if self.command and self.command not in COMMANDS and not self.command.isdecimal():
            raise BadKey("command", f"unknown command; {suggest(self.command, COMMANDS)}")
        return self

    @property
    def victim(self) -> str:
        """The host of `daemon`."""
        return self.peer if self.kind == "kill_callee" else self.host

    def __str__(self) -> str:
        what = [self.kind, self.daemon, self.command, f"no. {self.nth}" * (self.nth > 1)]
        where = f"{self.host} -> {self.peer}" if self.peer else f"on {self.host}"
        return " ".join([*filter(None, what), where])


class Plan(Document):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    name: str = ""
    #: The failure that the plan was saved for.
    signature: str = ""
    #: A shipped topology, or the absolute path of a file.
    topology: str = "single"
    #: Every job's lease, in seconds.
    lease: int = Field(default=30, ge=20, le=MAX_SECONDS)
    #: After the last fault, the most seconds until a job ends, and after the last job until rest.
    bound: int = Field(default=180, ge=1, le=MAX_SECONDS)
    #: Knobs, by host or role, or for "all".
    config: dict[str, Config] = {}
    jobs: list[Batch] = Field(min_length=1)
    faults: list[Blow] = []

    def changed(self, **fields: Any) -> "Plan":
        return self.model_copy(update=fields)


def load_plan(path: Path) -> Plan:
    data = files.read_toml(path)
    files.validate({k: v for k, v in data.items() if k == "schema"}, Document, origin=str(path))
    plan = files.validate(data, Plan, origin=str(path))
    check_hosts(plan, str(path))
    return plan


def check_hosts(plan: Plan, origin: str) -> None:
    """Raises `UsageError` if the plan names a host that its topology lacks."""
    try:
        groups = load_topology(plan.topology).hosts
    except UsageError as error:
        raise UsageError(f"{origin}: topology: {error}") from None
    roles = {name: group.roles for key, group in groups.items() for name in group.names(key)}

    def check(key: str, name: str, known: Iterable[str]) -> None:
        if name not in (choices := list(dict.fromkeys(known))):
            raise UsageError(f"{origin}: {key}: {name!r} does not fit; {suggest(name, choices)}")

    def having(role: str) -> list[str]:
        return [name for name in roles if role in roles[name]]

    for word in plan.config:
        check("config", word, ["all", *groups, *roles, *(r for own in roles.values() for r in own)])
    for number, batch in enumerate(plan.jobs, start=1):
        check(f"jobs[{number}].host", batch.host, having("submit"))
        for name in batch.on:
            check(f"jobs[{number}].on", name, having("execute"))
    for number, blow in enumerate(plan.faults, start=1):
        hosts = having("execute") if blow.kind == "vacate" else roles
        check(f"faults[{number}].host", blow.host, hosts)
        if blow.peer:
            check(f"faults[{number}].peer", blow.peer, roles)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{k if k.isidentifier() else _toml(k)} = {_toml(v)}" for k, v in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + "".join(f"    {_toml(each)},\n" for each in value) + "]"
    return json.dumps(value, ensure_ascii=False)


def save_plan(plan: Plan, path: Path) -> None:
    fields = {"schema": 1, **plan.model_dump(exclude_defaults=True)}
    text = "".join(f"{key} = {_toml(value)}\n" for key, value in fields.items())
    path.write_text(text, encoding="utf-8")
