"""Reads `--build [NAME=]SOURCE`."""

import re
import typing
from collections.abc import Iterable, Sequence

from crosswind.builds.build import Source
from crosswind.builds.install.systems import parse_base
from crosswind.builds.sources.catalogue import recognise
from crosswind.builds.sources.debian import DEBIAN
from crosswind.builds.sources.given import Given
from crosswind.model.errors import UsageError
from crosswind.model.files import suggest
from crosswind.model.platforms import Platform
from crosswind.model.topology import BuildName

NAMES: tuple[str, ...] = typing.get_args(BuildName)

#: The source of each build name on each platform.
Sources = dict[tuple[str, Platform], Source]


def parse_source(text: str, base: str | None = None) -> Source:
    """`base` is the Debian suite to install the user's own Linux build on."""
    return recognise(Given(text, base))


def parse_builds(options: Sequence[str], base: str | None = None) -> Sources:
    """With the defaults: `debian:trixie`, and the other Debian suite as a Debian's `previous`."""
    suite = None if base is None else parse_base(base)
    named: dict[str, list[Source]] = {name: [] for name in NAMES}
    for option in options:
        prefixed = re.fullmatch(r"(\w+)=(.*)", option)
        name, text = prefixed.groups() if prefixed else ("candidate", option)
        if name not in named:
            raise UsageError(f"--build: unknown build name {name!r}; {suggest(name, NAMES)}")
        named[name].append(parse_source(text, suite))
    candidates = named["candidate"] = named["candidate"] or [DEBIAN["debian:trixie"]]
    if not named["previous"] and any(source in DEBIAN.values() for source in candidates):
        named["previous"] = [source for source in DEBIAN.values() if source not in candidates]

    sources: Sources = {}
    for name, given in named.items():
        for source in given:
            for platform in source.platforms():
                if (first := sources.setdefault((name, platform), source)) != source:
                    raise UsageError(
                        f"--build: both {first} and {source} are the {name} for {platform}; "
                        "drop one, or name one previous="
                    )
    return sources


def baseline_sources(options: Sequence[str], tested: Sources, base: str | None) -> Sources:
    """`tested` with the baseline as its candidate, so that nothing else differs between runs."""
    try:
        given = parse_builds([f"candidate={option}" for option in options], base)
    except UsageError as error:
        raise UsageError(str(error).replace("--build:", "--baseline:")) from None
    candidates = {key: given[key] for key in tested if key[0] == "candidate" and key in given}
    if not candidates:
        raise UsageError(
            "--baseline: it has no platform in common with the candidate; give another"
        )
    return candidates | {key: source for key, source in tested.items() if key[0] != "candidate"}


def check_base_is_used(base: str | None, sources: Iterable[Source]) -> None:
    """A source that is installed on a base system keeps the choice as its `base`."""
    if base and not any(hasattr(each, "base") for each in sources):
        raise UsageError(
            "--base: it is for a package, tarball or release_dir of your own; "
            "choose among Debian's builds with --build"
        )
