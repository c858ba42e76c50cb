"""Reads `--build [NAME=]SOURCE`."""

import re
import typing
from collections.abc import Sequence

from crosswind.builds.build import Source
from crosswind.builds.debian import SUITES, DebianSource
from crosswind.model.errors import UsageError
from crosswind.model.files import suggest
from crosswind.model.platforms import Platform
from crosswind.model.topology import BuildName

NAMES: tuple[str, ...] = typing.get_args(BuildName)
DEBIAN = {f"debian:{suite}": DebianSource(suite) for suite in SUITES}

#: The source of each build name on each platform.
Sources = dict[tuple[str, Platform], Source]


def parse_source(text: str) -> Source:
    if text in DEBIAN:
        return DEBIAN[text]
    raise UsageError(f"--build: unknown source {text!r}; {suggest(text, DEBIAN)}")


def parse_builds(options: Sequence[str]) -> Sources:
    """With the defaults: `debian:trixie`, and the other Debian suite as a Debian's `previous`."""
    named: dict[str, list[Source]] = {name: [] for name in NAMES}
    for option in options:
        prefixed = re.fullmatch(r"(\w+)=(.*)", option)
        name, text = prefixed.groups() if prefixed else ("candidate", option)
        if name not in named:
            raise UsageError(f"--build: unknown build name {name!r}; {suggest(name, NAMES)}")
        named[name].append(parse_source(text))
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
