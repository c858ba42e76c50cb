"""Turns option values into checked settings, before anything starts."""

import sys
import typing
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crosswind.builds.replacements import read_replacements
from crosswind.builds.sources.parsing import (
    Sources,
    baseline_sources,
    check_base_is_used,
    parse_builds,
)
from crosswind.builds.supply import Supply
from crosswind.lab.runtimes import Runtimes
from crosswind.lab.settings import Settings
from crosswind.model import shipped
from crosswind.model.errors import UsageError
from crosswind.model.files import suggest
from crosswind.model.known_issues import KnownIssue, load_known_issues
from crosswind.model.platforms import PLATFORMS
from crosswind.model.requirements import Catalogue, Profile, load_catalogue
from crosswind.model.site import NO_SITE, load_site
from crosswind.model.site_config import load_site_config
from crosswind.run.shards import Shard, parse_shard
from crosswind.runtimes.catalogue import LAB_NAMES
from crosswind.system.cache import Cache

#: Of chaos: a month.
_MAX_MINUTES = 43_200


def progress(line: str) -> None:
    print(f"crosswind: {line}", file=sys.stderr, flush=True)


def one_of(option: str, value: str | None, choices: Iterable[str]) -> Any:
    if value is not None and value not in choices:
        raise UsageError(f"{option}: unknown value {value!r}; {suggest(value, choices)}")
    return value


def _sources(options: Namespace) -> Sources:
    sources = parse_builds(options.build, options.base)
    baseline: Sources = {}
    if given := getattr(options, "baseline", None):
        baseline = baseline_sources(given, sources, options.base)
    check_base_is_used(options.base, [*sources.values(), *baseline.values()])
    return baseline if getattr(options, "crosswind_as_baseline", False) else sources


def lab_settings(options: Namespace, cache: Cache | None = None) -> Settings:
    cache = cache or Cache()
    sources = _sources(options)
    files = [] if getattr(options, "crosswind_as_baseline", False) else options.replace
    replacements = read_replacements(files, [p for name, p in sources if name == "candidate"])
    supply = Supply(sources, cache, progress, replacements)
    runtime = one_of("--runtime", options.runtime, LAB_NAMES)
    site = load_site(Path(options.site)) if options.site else NO_SITE
    return Settings(
        supply, Runtimes(runtime, cache, progress, site), load_site_config(options.config)
    )


@dataclass(frozen=True)
class Options:
    settings: Settings
    #: As the user named it, if at all.
    profile: Profile | None
    required_platforms: frozenset[str]
    catalogue: Catalogue
    known_issues: list[KnownIssue]
    shard: Shard | None = None


def resolve(options: Namespace) -> Options:
    paths = [shipped.SUITES / "requirements.toml", *map(Path, options.requirements)]
    catalogue = load_catalogue(paths)
    known = options.known_issues or shipped.SUITES / "known_issues.toml"
    required = [one_of("--require-platform", each, PLATFORMS) for each in options.require_platform]
    if options.shard and options.baseline:
        raise UsageError("--baseline: cannot be sharded; shard and merge each build, then compare")
    if not 0 < options.minutes <= _MAX_MINUTES:
        raise UsageError(
            f"--minutes: {options.minutes:g} is out of range; give above 0, up to {_MAX_MINUTES}"
        )
    return Options(
        lab_settings(options),
        one_of("--profile", options.profile, typing.get_args(Profile)),
        frozenset(required),
        catalogue,
        [] if known == "none" else load_known_issues(Path(known), catalogue),
        parse_shard(options.shard, options.shard_durations),
    )
