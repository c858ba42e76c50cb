"""Resolves the options once, into one checked and frozen value, before anything starts."""

import secrets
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
from crosswind.chaos.corpus import Corpus
from crosswind.lab.runtimes import Runtimes
from crosswind.lab.settings import Settings
from crosswind.model import shipped
from crosswind.model.errors import UsageError
from crosswind.model.files import printable, suggest
from crosswind.model.known_issues import KnownIssue, load_known_issues
from crosswind.model.platforms import PLATFORMS, WINDOWS_X86_64
from crosswind.model.requirements import Catalogue, Profile, load_catalogue
from crosswind.model.site import NO_SITE, load_site
from crosswind.model.site_config import load_site_config
from crosswind.model.variants import DIMENSIONS, Variant, options_for
from crosswind.run.flags import repeatable_arguments
from crosswind.run.folder import default_folder
from crosswind.run.shards import Shard, parse_shard
from crosswind.runtimes.catalogue import LAB_NAMES
from crosswind.system.cache import Cache

#: Of chaos: a month.
_MAX_MINUTES = 43_200
_MAX_COUNT = 1000
_MAX_SLOWDOWN = 100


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


def _chosen(options: Namespace) -> dict[str, str]:
    return {
        name: one_of(f"--{name}", value, values)
        for name, values in DIMENSIONS.items()
        if (value := getattr(options, name)) is not None
    }


def lab_settings(options: Namespace, cache: Cache | None = None) -> Settings:
    cache = cache or Cache()
    sources = _sources(options)
    files = [] if getattr(options, "crosswind_as_baseline", False) else options.replace
    replacements = read_replacements(files, [p for name, p in sources if name == "candidate"])
    supply = Supply(sources, cache, progress, replacements)
    runtime = one_of("--runtime", options.runtime, LAB_NAMES)
    site = load_site(Path(options.site)) if options.site else NO_SITE
    site_config = load_site_config(options.config, options.set)
    slowdown = 1 if options.slowdown is None else options.slowdown
    if not 1 <= slowdown <= _MAX_SLOWDOWN:
        raise UsageError(f"--slowdown: {slowdown:g} is out of range; give 1 to {_MAX_SLOWDOWN}")
    runtimes = Runtimes(runtime, cache, progress, site)
    variant = Variant().changed(_chosen(options))
    if variant.clash:
        given = " ".join(options_for(variant.unusual))
        raise UsageError(f"{given}: {variant.clash}; leave out one of them")
    return Settings(
        supply,
        runtimes,
        site_config,
        slowdown,
        options.pcap,
        variant,
        options.reach,
        tuple(options.knock_out),
        real_time=options.real_time,
    )


@dataclass(frozen=True)
class Options:
    settings: Settings
    #: As the user named it, if at all.
    profile: Profile | None
    #: Whether the user gave any field of the variant, even as its default.
    names_variant: bool
    required_platforms: frozenset[str]
    catalogue: Catalogue
    known_issues: list[KnownIssue]
    strict_known: bool
    shard: Shard | None
    #: The builds to run first. Empty in the run of those builds.
    baseline: list[str]
    out: Path
    keep_evidence: bool
    #: Only the record is wanted, with no evidence and no report.
    brief: bool
    hold: bool
    #: Of chaos.
    seed: int
    minutes: float
    corpus: Corpus | None
    #: What has to be typed again to repeat a test.
    arguments: list[str]
    #: Whether the user asked for a run of Crosswind's, whatever pytest then collects.
    asked: bool


def _of_this_build(given: Namespace, sources: Sources) -> Namespace:
    """`--baseline` makes two runs, and a test of either is repeated without the other's build."""
    own = {"base": given.base if any(hasattr(s, "base") for s in sources.values()) else None}
    if given.crosswind_as_baseline:
        previous = {f"{name}={each}" for (name, _), each in sources.items() if name != "candidate"}
        own |= {"build": [*given.baseline, *sorted(previous)], "replace": []}
    return Namespace(**vars(given) | own)


def resolve(given: Namespace, here: Path) -> Options:
    paths = [shipped.SUITES / "requirements.toml", *map(Path, given.requirements)]
    catalogue = load_catalogue(paths)
    known = given.known_issues or shipped.SUITES / "known_issues.toml"
    required = [one_of("--require-platform", each, PLATFORMS) for each in given.require_platform]
    if given.shard and given.baseline:
        raise UsageError("--baseline: cannot be sharded; shard and merge each build, then compare")
    if not 0 < given.minutes <= _MAX_MINUTES:
        raise UsageError(
            f"--minutes: {given.minutes:g} is out of range; give above 0, up to {_MAX_MINUTES}"
        )
    if not 1 <= (count := getattr(given, "count", 1)) <= _MAX_COUNT:
        raise UsageError(f"--count: {count} is out of range; give 1 to {_MAX_COUNT}")
    if given.hold and (given.crosswind_trials or given.baseline):
        raise UsageError("--hold: works on the tests of one build; run the failed test with it")
    settings = lab_settings(given)
    if WINDOWS_X86_64.name in required and (beyond := options_for(settings.variant.unusual)):
        raise UsageError(
            f"{beyond[0]}: a Windows host has only IPv4 and IDTOKENS; "
            f"leave out this or --require-platform {WINDOWS_X86_64}"
        )
    arguments = repeatable_arguments(_of_this_build(given, settings.supply.sources))
    return Options(
        settings=settings,
        profile=one_of("--profile", given.profile, typing.get_args(Profile)),
        names_variant=bool(_chosen(given)),
        required_platforms=frozenset(required),
        catalogue=catalogue,
        known_issues=[] if known == "none" else load_known_issues(Path(known), catalogue),
        strict_known=given.strict_known,
        shard=parse_shard(given.shard, given.shard_durations),
        baseline=[] if given.crosswind_as_baseline else given.baseline,
        out=here / given.out if given.out else default_folder(here),
        keep_evidence=given.keep_evidence,
        brief=given.crosswind_brief,
        hold=given.hold,
        seed=secrets.randbelow(10**6) if given.seed is None else given.seed,
        minutes=given.minutes,
        corpus=Corpus(here / given.corpus) if given.corpus else None,
        arguments=arguments,
        asked=any((given.crosswind_run, given.profile, given.out, given.baseline, arguments)),
    )


def check_names(names: Iterable[str]) -> None:
    """Neither the record nor the channel to a worker can carry a name that is not UTF-8."""
    for name in names:
        if printable(name) != name:
            raise UsageError(f"{printable(name)}: the name is not UTF-8; rename it")
