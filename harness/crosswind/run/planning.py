"""Decides from a test's markers, before anything starts, what lab it gets and whether it runs."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

from crosswind.lab.settings import Settings
from crosswind.model import shipped
from crosswind.model.errors import NotApplicable, UsageError
from crosswind.model.files import printable, suggest
from crosswind.model.placement import Placement
from crosswind.model.platforms import PLATFORMS, Platform, Target
from crosswind.model.requirements import Catalogue
from crosswind.model.suites import SUITES
from crosswind.model.topology import Topology, load_topology, pinned_by
from crosswind.model.variants import CROSSED, DIMENSIONS, PLURALS, Variant
from crosswind.model.versions import checked_fixes, checked_range
from crosswind.run.cases import Case
from crosswind.run.options import Options, one_of
from crosswind.runtimes import catalogue as runtimes

#: The keys of `applies` that take a list, and what each may list.
_LISTS = {
    "platforms": tuple(PLATFORMS),
    "runtimes": tuple(runtimes.NAMES),
    **{PLURALS[name]: values for name, values in DIMENSIONS.items()},
}


class Marker(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def args(self) -> tuple[Any, ...]: ...
    @property
    def kwargs(self) -> Mapping[str, Any]: ...


@dataclass(frozen=True)
class MarkedTest:
    id: str
    file: Path
    function: str
    target: Target
    #: The function's own markers, then its class's, then its module's.
    markers: Sequence[Sequence[Marker]]
    repeat_of: str = ""

    def marked(self, name: str) -> list[Marker]:
        """The nearest to the test comes first."""
        return [marker for level in self.markers for marker in level if marker.name == name]

    def nearest(self, name: str) -> Marker | None:
        return next(iter(self.marked(name)), None)


def targets(settings: Settings, *, in_guests: bool) -> list[Target]:
    elsewhere = settings.runtimes.guest_targets() if in_guests else []
    return [*map(Target, PLATFORMS.values()), *elsewhere]


@lru_cache
def stable_path(file: Path, here: Path) -> str:
    """The first part of a test's id: the same in a checkout and an installation, from anywhere."""
    path = file.resolve()
    if path.is_relative_to(shipped.ROOT):
        path = path.relative_to(shipped.ROOT)
    elif path.is_relative_to(here) and not (shipped.ROOT / path.relative_to(here)).exists():
        path = path.relative_to(here)
    return printable(str(path))


def make_case(test: MarkedTest, options: Options) -> Case:
    topology = _topology(test.nearest("topology"), test.file.parent)
    variant = options.settings.variant.changed(_pins(test, topology))
    placements = _configured(test, options.settings.under(variant).place(topology, test.target))
    subject = next((each for each in placements if each.subject), placements[0])
    stopped = test.nearest("unstarted")
    applies = _applies(test)
    case = Case(
        test.id,
        requirements_of(test, options.catalogue),
        test.target,
        variant,
        subject.runtime,
        topology,
        placements,
        frozenset(_named("unstarted", stopped.args, placements) if stopped else ()),
        applies["versions"],
        applies["fixed_in"],
        suite=next((name for name in SUITES if test.marked(name)), ""),
        repeat_of=test.repeat_of,
        pool_time=bool(test.marked("pool_time")),
    )
    if not is_for(test, test.target.platform):
        return _blocked(case, f"the test is not for {test.target.platform}", required=False)
    if case.runtime not in applies.get("runtimes", runtimes.NAMES):
        return _blocked(case, f"the test is not for the {case.runtime} runtime", required=False)
    for name, value in variant:
        if value not in applies.get(PLURALS[name], DIMENSIONS[name]):
            return _blocked(case, f"the test is not for --{name} {value}", required=False)
    case = _supplied(case, options.settings, options.required_platforms)
    return case if case.obstacle else _connected(test, case, options.settings)


def _connected(test: MarkedTest, case: Case, settings: Settings) -> Case:
    deliberate = case.variant.clash and Variant().changed(_pins(test, case.topology)).clash
    try:
        settings.check_possible(case.placements, clashing=bool(deliberate))
    except (NotApplicable, UsageError) as problem:
        # A shipped topology may fix some hosts' families. That is no mistake of the user's.
        if isinstance(problem, UsageError) and not (is_shipped(test.file) and case.variant.unusual):
            raise
        return _blocked(case, str(problem), required=False)
    return case


def is_for(test: MarkedTest, platform: Platform) -> bool:
    return platform.name in _applies(test).get("platforms", PLATFORMS)


def variants_of(test: MarkedTest, usual: Variant) -> tuple[Variant, dict[str, Sequence[str]]]:
    """The test's own variant in a run of this one, and the values that any run could give it."""
    topology, applies = _topology(test.nearest("topology"), test.file.parent), _applies(test)
    pins = _pins(test, topology)
    own, settled = usual.changed(pins), {*pins, *pinned_by(topology), *DIMENSIONS.keys() - CROSSED}
    return own, {
        name: [value] if name in settled else applies.get(PLURALS[name], DIMENSIONS[name])
        for name, value in own
    }


def _pins(test: MarkedTest, topology: Topology) -> dict[str, str]:
    """A topology that gives all its hosts one value outranks the marker, as it does in the lab."""
    pinned: dict[str, str] = {}
    for marker in reversed(test.marked("variant")):
        if marker.args or not marker.kwargs:
            raise UsageError('variant: name each value, as in variant(network="dual")')
        for name, value in marker.kwargs.items():
            one_of("variant", name, DIMENSIONS)
            pinned[name] = one_of(f"variant: {name}", str(value), DIMENSIONS[name])
    pinned |= {name: min(own) for name, own in pinned_by(topology).items() if len(own) == 1}
    for name, value in pinned.items():
        if value not in _applies(test).get(PLURALS[name], [value]):
            raise UsageError(
                f"applies: {PLURALS[name]}: the lab is pinned to {value}, so the test could never "
                "run; remove one of the two"
            )
    return pinned


def _blocked(case: Case, obstacle: str, *, required: bool) -> Case:
    return dataclasses.replace(case, obstacle=obstacle, required=required)


def _supplied(case: Case, settings: Settings, required_platforms: frozenset[str]) -> Case:
    platform = case.target.platform
    insisted = platform.name in required_platforms
    if not settings.supply.has("candidate", platform):
        return _blocked(case, f"no candidate build for {platform}", required=insisted)
    for placement in case.placements:
        if lack := settings.lacks(placement):
            essential = placement.platform == platform and placement.build == "candidate"
            return _blocked(case, lack, required=insisted and essential and not case.target.runtime)
    if not any(each.platform == platform for each in case.placements):
        return _blocked(case, f"the topology has no {platform} host", required=False)
    return case


def requirements_of(test: MarkedTest, catalogue: Catalogue) -> list[str]:
    """A test of a user's own may name any id, or none."""
    names = [name for marker in test.marked("requirement") for name in marker.args]
    for name in names:
        if not isinstance(name, str) or (name not in catalogue and is_shipped(test.file)):
            fix = suggest(name, catalogue)[:200]
            raise UsageError(f"requirement: {name!r} is not in requirements.toml; {fix}")
    return list(dict.fromkeys(names)) or [test.function]


@lru_cache
def is_shipped(file: Path) -> bool:
    return file.resolve().is_relative_to(shipped.SUITES)


@lru_cache
def _unchanged_topology(name: str | Path, beside: Path) -> Topology:
    return load_topology(name, beside=beside)


def _topology(marker: Marker | None, beside: Path) -> Topology:
    name = marker.args[0] if marker and marker.args else "single"
    if marker and marker.kwargs:
        changes = {host.replace("_", "-"): change for host, change in marker.kwargs.items()}
        return load_topology(name, changes, beside=beside)
    return _unchanged_topology(name, beside)


def _named(marker: str, words: Sequence[str], placements: Sequence[Placement]) -> list[str]:
    for word in words:
        if not any(each.answers_to(word) for each in placements):
            known = dict.fromkeys(w for each in placements for w in (each.group, *each.roles))
            raise UsageError(f"{marker}: no host or role {word!r}; {suggest(word, known)}")
    return [each.name for each in placements if not words or any(map(each.answers_to, words))]


def _configured(test: MarkedTest, placements: list[Placement]) -> list[Placement]:
    knobs = {each.name: dict(each.config) for each in placements}
    for level in reversed(test.markers):
        for marker in (each for each in level if each.name == "config"):
            for name in _named("config", marker.args, placements):
                knobs[name].update(marker.kwargs)
    return [dataclasses.replace(each, config=knobs[each.name]) for each in placements]


def _applies(test: MarkedTest) -> dict[str, Any]:
    limits: dict[str, Any] = {}
    for marker in reversed(test.marked("applies")):
        limits.update(marker.kwargs)
    for key, known in _LISTS.items():
        if key in limits:
            given = limits[key] if isinstance(limits[key], list | tuple) else [limits[key]]
            limits[key] = [one_of(f"applies: {key}", str(each), known) for each in given]
    for key in limits:
        one_of("applies", key, (*_LISTS, "versions", "fixed_in"))
    for key, check, default in (("versions", checked_range, ""), ("fixed_in", checked_fixes, [])):
        try:
            limits[key] = check(limits.get(key, default))
        except ValueError as error:
            raise UsageError(f"applies: {key}: {error}") from None
    return limits
