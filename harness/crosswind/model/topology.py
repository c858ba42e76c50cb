"""The shape of a lab: its pools, its hosts and who flocks to whom."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from crosswind.model import files, shipped
from crosswind.model.errors import UsageError
from crosswind.model.files import BadKey, Document, Table, suggest
from crosswind.model.platforms import PlatformName
from crosswind.model.variants import DIMENSIONS, Network, Security

MAX_HOSTS = 2000

Role = Literal["manager", "submit", "execute"]
BuildName = Literal["candidate", "previous"]


def _dns_label(name: str) -> str:
    if not re.fullmatch(r"[a-z]([a-z0-9-]{0,38}[a-z0-9])?", name):
        raise ValueError("use up to 40 lower-case letters, digits and hyphens, a letter first")
    return name


def _knobs(config: dict[str, Any]) -> dict[str, Any]:
    for knob, value in config.items():
        if not re.fullmatch(r"[A-Za-z_][\w.]*", knob):
            raise BadKey(knob, "not the name of a knob; use letters, digits, '_' and '.'")
        if not isinstance(value, str | int | float):
            raise BadKey(knob, "give a string, number or boolean, and quote a name with a dot")
        if knob.upper() in ("ARCH", "OPSYS"):
            raise BadKey(knob, "a host may not imitate a platform; set `platform` instead")
    return config


Name = Annotated[str, AfterValidator(_dns_label)]
Config = Annotated[dict[str, Any], AfterValidator(_knobs)]


class Pool(Table):
    flock_to: list[str] = []
    #: Unset, those of the run.
    network: Network | None = None
    security: Security | None = None
    config: Config = {}


class HostGroup(Table):
    """One line of `[hosts]`: a host, or `count` like hosts."""

    pool: str
    roles: list[Role] = Field(min_length=1)
    #: Unset, the platform under test. "other" is a Linux platform that is not under test.
    platform: Literal[PlatformName, "other"] | None = None
    #: Unset, the run's own runtime.
    runtime: str | None = None
    #: Unset, that of its pool.
    network: Network | None = None
    build: BuildName = "candidate"
    count: int = Field(default=1, ge=1, le=MAX_HOSTS)
    config: Config = {}

    def names(self, group: str) -> list[str]:
        return [group] if self.count == 1 else [f"{group}-{n + 1}" for n in range(self.count)]


class Topology(Document):
    description: str = ""
    config: Config = {}
    pools: dict[Name, Pool] = Field(min_length=1)
    hosts: dict[Name, HostGroup] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_hosts(self) -> Self:
        if (total := sum(group.count for group in self.hosts.values())) > MAX_HOSTS:
            raise BadKey("hosts", f"{total} hosts is past the limit of {MAX_HOSTS}; lower a count")
        taken: set[str] = set()
        for name, group in self.hosts.items():
            if group.pool not in self.pools:
                fix = suggest(group.pool, self.pools)
                raise BadKey(f"hosts.{name}.pool", f"unknown pool {group.pool!r}; {fix}")
            if twice := taken.intersection(group.names(name)):
                raise BadKey(f"hosts.{name}", f"two hosts are named {min(twice)!r}; rename one")
            taken.update(group.names(name))
        return self

    @model_validator(mode="after")
    def _check_pools(self) -> Self:
        managed = {group.pool for group in self.hosts.values() if "manager" in group.roles}
        for name, pool in self.pools.items():
            others = [other for other in self.pools if other != name]
            for target in pool.flock_to:
                if target not in others:
                    fix = suggest(target, others) if others else f"add [pools.{target}]"
                    problem = "a pool cannot flock to itself; remove it"
                    if target != name:
                        problem = f"no pool {target!r} to flock to; {fix}"
                    raise BadKey(f"pools.{name}.flock_to", problem)
            if name not in managed:
                fix = f'add a host with pool = "{name}", roles = ["manager"]'
                raise BadKey(f"pools.{name}", f"no manager; {fix}")
        return self


def pinned_by(topology: Topology) -> dict[str, set[str]]:
    """The fields of a variant that the topology sets for every host, with their values."""
    given = {
        name: {
            getattr(group, name, None) or getattr(topology.pools[group.pool], name, "") or ""
            for group in topology.hosts.values()
        }
        for name in DIMENSIONS
    }
    return {name: values for name, values in given.items() if "" not in values}


def shipped_topologies() -> list[str]:
    return sorted(path.stem for path in shipped.TOPOLOGIES.glob("*.toml"))


def load_topology(
    name_or_path: str | Path,
    changes: Mapping[str, Mapping[str, Any] | None] | None = None,
    *,
    beside: Path = Path(),
) -> Topology:
    """A shipped topology or a file. `changes` adds, alters or (with None) removes hosts."""
    if str(name_or_path) in shipped_topologies():
        path = shipped.TOPOLOGIES / f"{name_or_path}.toml"
    else:
        path = beside / name_or_path
        if not path.suffix and (path.is_dir() or not path.exists()):
            fix = suggest(name_or_path, shipped_topologies())
            raise UsageError(f"{name_or_path}: neither a file nor a shipped topology; {fix}")
    data = files.read_toml(path)
    topology = files.validate(data, Topology, origin=str(path))
    if not changes:
        return topology
    for host, change in changes.items():
        if change is None:
            data["hosts"].pop(host, None)
        else:
            data["hosts"][host] = {**data["hosts"].get(host, {}), **change}
    return files.validate(data, Topology, origin=f"{path}, as changed by the test")
