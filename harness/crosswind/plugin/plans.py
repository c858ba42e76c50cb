"""Decides from a test's markers, before anything starts, what lab it gets and whether it runs."""

import dataclasses
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import pytest

from crosswind.lab.settings import Settings
from crosswind.model import shipped
from crosswind.model.errors import UsageError
from crosswind.model.files import suggest
from crosswind.model.placement import Placement
from crosswind.model.platforms import PLATFORMS, Target
from crosswind.model.topology import Topology, load_topology
from crosswind.model.versions import checked_range
from crosswind.run.cases import Case
from crosswind.run.options import Options, one_of
from crosswind.runtimes import catalogue

PLAN = pytest.StashKey[Case]()


def targets(test: pytest.Item, settings: Settings) -> list[Target]:
    elsewhere = settings.runtimes.guest_targets() if test.get_closest_marker("vm") else []
    return [*map(Target, PLATFORMS.values()), *elsewhere]


def is_shipped(item: pytest.Item) -> bool:
    return item.path.resolve().is_relative_to(shipped.SUITES)


def stable_id(item: pytest.Item) -> str:
    """The same in a checkout and an installation, from any folder."""
    file = _stable_path(item.path, item.config.invocation_params.dir)
    return f"{file}::{item.nodeid.partition('::')[2]}"


@lru_cache
def _stable_path(file: Path, here: Path) -> Path:
    path = file.resolve()
    base = next((each for each in (shipped.ROOT, here) if path.is_relative_to(each)), None)
    return path.relative_to(base) if base else path


def make_plan(item: pytest.Function, choices: Options) -> Case:
    target = item.callspec.params["target"]
    assert isinstance(target, Target)
    topology = _topology(item)
    placements = _configured(item, choices.settings.place(topology, target))
    subject = next((each for each in placements if each.subject), placements[0])
    stopped = item.get_closest_marker("unstarted")
    applies = _applies(item)
    plan = Case(
        stable_id(item),
        _requirements(item, choices),
        target,
        subject.runtime,
        topology,
        placements,
        frozenset(_named("unstarted", stopped.args, placements) if stopped else ()),
        applies.get("versions", ""),
    )
    if target.platform.name not in applies.get("platforms", PLATFORMS):
        return _blocked(plan, f"the test is not for {target.platform}", required=False)
    if plan.runtime not in applies.get("runtimes", catalogue.NAMES):
        return _blocked(plan, f"the test is not for the {plan.runtime} runtime", required=False)
    return _supplied(plan, choices.settings, choices.required_platforms)


def _blocked(plan: Case, obstacle: str, *, required: bool) -> Case:
    return dataclasses.replace(plan, obstacle=obstacle, required=required)


def _supplied(plan: Case, settings: Settings, required_platforms: frozenset[str]) -> Case:
    platform = plan.target.platform
    insisted = platform.name in required_platforms
    if not settings.supply.has("candidate", platform):
        return _blocked(plan, f"no candidate build for {platform}", required=insisted)
    for placement in plan.placements:
        if lack := settings.lacks(placement):
            essential = placement.platform == platform and placement.build == "candidate"
            return _blocked(plan, lack, required=insisted and essential and not plan.target.runtime)
    if not any(each.platform == platform for each in plan.placements):
        return _blocked(plan, f"the topology has no {platform} host", required=False)
    return plan


def _requirements(item: pytest.Function, choices: Options) -> list[str]:
    """A test of a user's own may name any id, or none."""
    names = [name for marker in item.iter_markers("requirement") for name in marker.args]
    for name in names:
        if not isinstance(name, str) or (name not in choices.catalogue and is_shipped(item)):
            fix = suggest(name, choices.catalogue)[:200]
            raise UsageError(f"requirement: {name!r} is not in requirements.toml; {fix}")
    return list(dict.fromkeys(names)) or [item.originalname]


@lru_cache
def _unchanged_topology(name: str | Path, beside: Path) -> Topology:
    return load_topology(name, beside=beside)


def _topology(item: pytest.Item) -> Topology:
    marker = item.get_closest_marker("topology")
    name = marker.args[0] if marker and marker.args else "single"
    if marker and marker.kwargs:
        changes = {host.replace("_", "-"): change for host, change in marker.kwargs.items()}
        return load_topology(name, changes, beside=item.path.parent)
    return _unchanged_topology(name, item.path.parent)


def _named(marker: str, words: Sequence[str], placements: Sequence[Placement]) -> list[str]:
    for word in words:
        if not any(each.answers_to(word) for each in placements):
            known = dict.fromkeys(w for each in placements for w in (each.group, *each.roles))
            raise UsageError(f"{marker}: no host or role {word!r}; {suggest(word, known)}")
    return [each.name for each in placements if not words or any(map(each.answers_to, words))]


def _configured(item: pytest.Item, placements: list[Placement]) -> list[Placement]:
    """The marker nearest to the test wins."""
    knobs = {each.name: dict(each.config) for each in placements}
    for node in item.listchain():
        for marker in node.own_markers:
            if marker.name == "config":
                for name in _named("config", marker.args, placements):
                    knobs[name].update(marker.kwargs)
    return [dataclasses.replace(each, config=knobs[each.name]) for each in placements]


def _applies(item: pytest.Item) -> dict[str, Any]:
    limits: dict[str, Any] = {}
    for marker in reversed(list(item.iter_markers("applies"))):
        limits.update(marker.kwargs)
    for key, known in (("platforms", PLATFORMS), ("runtimes", catalogue.NAMES)):
        if key in limits:
            given = limits[key] if isinstance(limits[key], list | tuple) else [limits[key]]
            limits[key] = [one_of(f"applies: {key}", str(each), known) for each in given]
    for key in limits:
        one_of("applies", key, ("platforms", "runtimes", "versions"))
    try:
        checked_range(limits.get("versions", ""))
    except ValueError as error:
        raise UsageError(f"applies: versions: {error}") from None
    return limits
