"""Reads `--replace FILE`: a rebuilt program or library, to stand in for the candidate's."""

import hashlib
from collections.abc import Collection, Sequence

from crosswind.builds.build import Replacement
from crosswind.builds.formats.elf import elf_platform
from crosswind.builds.formats.paths import first_block, typed_path
from crosswind.model.errors import UsageError
from crosswind.model.platforms import Platform

#: Every host keeps its copy in memory.
MAX_GIB = 1


def read_replacements(options: Sequence[str], platforms: Collection[Platform]) -> list[Replacement]:
    """`platforms` are the candidate's."""
    found: dict[tuple[str, Platform], Replacement] = {}
    for text in options:
        new = _read(text)
        if new.platform not in platforms:
            raise UsageError(
                f"--replace {text}: built for {new.platform}, but the candidate is for "
                f"{' and '.join(map(str, platforms))}; rebuild it, or give another --build"
            )
        if (first := found.setdefault((new.name, new.platform), new)).sha256 != new.sha256:
            raise UsageError(
                f"--replace: both {first.source} and {text} are {new.name} for {new.platform}; "
                "give one"
            )
    return sorted(found.values(), key=lambda each: each.name)


def _read(text: str) -> Replacement:
    label, path = f"--replace {text}", typed_path("--replace", text)
    if not (platform := elf_platform(label, first_block(label, path, MAX_GIB))):
        raise UsageError(f"{label}: not a Linux program or library; give a compiled one")
    content = path.read_bytes()
    return Replacement(path.name, platform, text, hashlib.sha256(content).hexdigest(), content)
