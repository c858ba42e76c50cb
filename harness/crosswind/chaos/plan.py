"""A plan: a pool, the jobs to submit to it and the faults to apply, each at its time."""

import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from crosswind.chaos.invariants import Invariant
from crosswind.chaos.schedule import ScheduledFault, ScheduledWorkload
from crosswind.chaos.workload import MAX_SECONDS, Cluster
from crosswind.model import files
from crosswind.model.errors import UsageError
from crosswind.model.files import BadKey, Document, suggest
from crosswind.model.topology import Config, load_topology
from crosswind.model.variants import DIMENSIONS, Variant

PLAN_FILE = "plan.toml"
#: The most entries in each of a plan's lists.
_MAX_ENTRIES = 10_000


Step = Cluster | ScheduledFault | ScheduledWorkload


class Plan(Document):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    name: str = ""
    #: The failure that the plan was saved for.
    signature: str = ""
    #: A shipped topology, or the absolute path of a file.
    topology: str = "single"
    #: Those fields of the variant that the plan pins. The others follow the run.
    variant: dict[str, str] = {}
    #: Every job's lease, in seconds.
    lease: int = Field(default=30, ge=20, le=MAX_SECONDS)
    #: After the last fault, the most seconds until a job ends, and after the last job until rest.
    bound: int = Field(default=180, ge=1, le=MAX_SECONDS)
    #: Knobs, by host or role, or for "all".
    config: dict[str, Config] = {}
    jobs: list[Cluster] = Field(default=[], max_length=_MAX_ENTRIES)
    faults: list[ScheduledFault] = Field(default=[], max_length=_MAX_ENTRIES)
    workloads: list[ScheduledWorkload] = Field(default=[], max_length=_MAX_ENTRIES)
    #: The kinds of a user's own, which judge it beside Crosswind's.
    invariants: list[Annotated[str, AfterValidator(lambda kind: Invariant.named(kind).kind)]] = []

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.jobs and not self.workloads:
            raise BadKey("jobs", "missing; add at least one, or a workload")
        for name, value in self.variant.items():
            if name not in DIMENSIONS:
                raise BadKey("variant", f"unknown key {name!r}; {suggest(name, DIMENSIONS)}")
            if value not in (known := DIMENSIONS[name]):
                raise BadKey(f"variant.{name}", f"unknown value {value!r}; {suggest(value, known)}")
        if clash := Variant().changed(self.variant).clash:
            raise BadKey("variant", clash)
        return self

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

    def check(key: str, known: Iterable[str], name: str) -> str:
        if name not in (choices := list(dict.fromkeys(known))):
            raise UsageError(f"{origin}: {key}: {name!r} does not fit; {suggest(name, choices)}")
        return name

    def having(role: str) -> list[str]:
        return [name for name in roles if role in roles[name]]

    for word in plan.config:
        check("config", ["all", *groups, *roles, *(r for own in roles.values() for r in own)], word)
    clusters = [(f"jobs[{number}]", each) for number, each in enumerate(plan.jobs, start=1)]
    for number, entry in enumerate(plan.workloads, start=1):
        key = f"workloads[{number}]"
        clusters += [(key, each) for each in entry.build(partial(check, key, roles)).clusters()]
    for key, cluster in clusters:
        check(f"{key}.host", having("submit"), cluster.host)
        for name in cluster.on:
            check(f"{key}.on", having("execute"), name)
    for number, fault in enumerate(plan.faults, start=1):
        key, role = f"faults[{number}]", fault.spec.role
        if fault.host:
            check(f"{key}.host", having(role) if role else roles, fault.host)
        if fault.peer:
            check(f"{key}.peer", roles, fault.peer)
        fault.build(partial(check, key, roles))


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (
            f"{k if k.isidentifier() and k.isascii() else _toml(k)} = {_toml(v)}"
            for k, v in value.items()
        )
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + "".join(f"    {_toml(each)},\n" for each in value) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def save_plan(plan: Plan, path: Path) -> None:
    fields = {"schema": 1, **plan.model_dump(exclude_defaults=True)}
    text = "".join(f"{key} = {_toml(value)}\n" for key, value in fields.items())
    path.write_text(text, encoding="utf-8")
