"""What a run set out to do, and so which tests and requirements it answers for."""

import glob
import os
import re
import shlex
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from crosswind.model import shipped
from crosswind.model.errors import UsageError
from crosswind.model.platforms import LINUX
from crosswind.model.requirements import Catalogue, Profile, load_catalogue
from crosswind.model.test_ids import CROSSED, former_id, moved_from, usual_id
from crosswind.run.crossing import Crossing, cross_section, each_value, parse_crossing
from crosswind.run.options import Options
from crosswind.run.planning import (
    MarkedTest,
    is_for,
    is_shipped,
    requirements_of,
    stable_path,
    variants_of,
)

#: The options of pytest and Crosswind that keep tests from running, by where they are stored.
_NARROWING = {
    "file_or_dir": "a path",
    "keyword": "-k",
    "markexpr": "-m",
    "deselect": "--deselect",
    "ignore": "--ignore",
    "ignore_glob": "--ignore-glob",
    "shard": "--shard",
    "collectonly": "--collect-only",
    "setuponly": "--setup-only",
    "setupplan": "--setup-plan",
    "lf": "--last-failed",
    "stepwise": "--stepwise",
}
_COLLECTION_KEYS = ("python_files", "python_classes", "python_functions", "norecursedirs")


@dataclass(frozen=True)
class Scope:
    profile: Profile | None
    #: The options that narrow the run. Empty for a whole profile of the shipped suites.
    selection: str
    #: A profile answers for every test under its paths, even if an option then drops one.
    whole: bool
    #: The rows whose cells must all be filled.
    owed: Catalogue
    #: How a whole profile was kept from collecting its tests.
    problems: tuple[str, ...]
    #: The beginnings of the ids that the user dropped.
    dropped: tuple[str, ...]
    #: The platforms on which `one_platform` rows need not run, since another stands for them.
    spared: frozenset[str]
    #: Whether the profile repeats tests in further variants.
    crosses: bool
    #: The tests that the user named by an id with a variant, each without its file.
    named: tuple[str, ...]

    def crossings(self, test: MarkedTest, options: Options) -> list[Crossing]:
        """The further runs of a test function, whose `id` has no parameters."""
        function = test.id.rpartition("::")[2]
        ids = [CROSSED.search(each) for each in self.named if each.startswith(f"{function}[")]
        found = [parse_crossing(each[0]) for each in ids if each]
        if self.crosses and is_shipped(test.file):
            found += self._of_profile(test, options)
        return list({str(each): each for each in found if each}.values())

    def _of_profile(self, test: MarkedTest, options: Options) -> list[Crossing]:
        found = cross_section().get(test.id, [])
        if not (found or self.profile == "nightly"):
            return []
        supply = options.settings.supply
        platforms = [each for each in LINUX if supply.has("candidate", each) and is_for(test, each)]
        if self.profile == "nightly":
            own, open_to = variants_of(test, options.settings.variant)
            found = [*found, *each_value(test.id, own, open_to, platforms)]
        return [
            each if each.platform in platforms else Crossing(platforms[0], each.choices)
            for each in (found if platforms else ())
        ]

    def includes(self, test: MarkedTest, options: Options) -> bool:
        if self.profile is None:
            return True
        if self.profile == "smoke" and test.target.runtime == "vm":
            return False
        rows = [options.catalogue.get(name) for name in requirements_of(test, options.catalogue)]
        if (
            test.target.platform.name in self.spared
            and usual_id(test.id) == test.id
            and all(row and row.one_platform for row in rows)
            and is_for(test, options.settings.supply.usual_platform)
        ):
            return False
        return any(row is None or row.in_profile(self.profile) for row in rows)

    def drops(self, test: str) -> bool:
        return bool(self.dropped) and any(
            each.startswith(self.dropped) for each in (test, former_id(test), usual_id(test))
        )


def scope_of(paths: Sequence[str], given: Namespace, options: Options, here: Path) -> Scope:
    """`given` has pytest's own options too."""
    roots = [(here / each).resolve() for path in paths for each in located(path, given, here)]
    everything = shipped.SUITES in roots
    words = [] if everything else list(paths)
    for flag, expression in (("-m", given.markexpr), ("-k", given.keyword)):
        words += [flag, expression] if expression else []
    whole = not (given.markexpr or given.keyword) and (everything or options.profile is not None)
    if not whole:
        words += [f"{flag}={each}" for flag, each in _drops(given)]
    ignored = [moved for each in given.ignore or () for moved in _moved(each, here)]
    profile = options.profile or (None if words else "smoke")
    thrifty = whole and profile != "nightly" and not any("::" in path for path in paths)
    return Scope(
        profile=profile,
        selection=shlex.join(words),
        whole=whole,
        owed=_owed(roots, given, options) if whole else {},
        problems=tuple(_uncollected(roots, given, here)) if whole else (),
        dropped=(*(given.deselect or ()), *ignored),
        spared=_spared(options) if thrifty else frozenset(),
        crosses=profile in ("release", "nightly") and not options.names_variant,
        named=tuple(path.rpartition("::")[2] for path in paths if CROSSED.search(path)),
    )


def _spared(options: Options) -> frozenset[str]:
    others = {each.name for each in LINUX if each != options.settings.supply.usual_platform}
    return frozenset(others - options.required_platforms)


def located(path: str, given: Namespace, here: Path) -> list[str]:
    """Finds a shipped test by its id, present or former. `crosswind run` does so from anywhere."""
    file, colons, test = path.partition("::")
    if os.path.exists(here / file):  # noqa: PTH110 - never raises
        return [path]
    ids = _moved(file, here, f"{colons}{test}")
    if given.crosswind_run and file.startswith("suites"):
        ids = ids or _moved(file, shipped.ROOT, f"{colons}{test}") or [path]
    return [str(shipped.ROOT / each) for each in ids] or [path]


def repetitions(path: str, given: Namespace) -> list[str]:
    """Under `--count`, pytest-repeat adds to a test's id, and the plain id would select nothing."""
    count = getattr(given, "count", 1)
    if count == 1 or not re.search(rf"::.*\[(?!.*-\d+-{count}\]$).*\]$", path):
        return [path]
    return [f"{path[:-1]}-{number}-{count}]" for number in range(1, count + 1)]


def _moved(file: str, base: Path, test: str = "") -> list[str]:
    return moved_from(f"{os.path.relpath(base / file, shipped.ROOT)}{test}")


def _drops(given: Namespace) -> list[tuple[str, str]]:
    keys = ("deselect", "ignore", "ignore_glob")
    return [(_NARROWING[key], each) for key in keys for each in getattr(given, key) or ()]


def _owed(roots: Sequence[Path], given: Namespace, options: Options) -> Catalogue:
    """A folder of the user's own tests owes the user's own rows."""
    if shipped.SUITES in roots:
        return options.catalogue
    if any(root.is_dir() and not root.is_relative_to(shipped.SUITES) for root in roots):
        return load_catalogue(map(Path, given.requirements))
    return {}


def _uncollected(roots: Sequence[Path], given: Namespace, here: Path) -> Iterator[str]:
    """Another test may fill the same cell, so the catalogue cannot show that these are missing."""
    patterns = [glob.escape(str((here / each).resolve())) for each in given.ignore or ()]
    patterns += [os.path.normpath(here / each) for each in given.ignore_glob or ()]
    ignored = [
        file
        for root in (roots if patterns else ())
        for file in sorted([*root.rglob("test_*.py"), *root.rglob("*_test.py")])
        if not any(part.startswith(".") for part in file.relative_to(root).parts)
        and any(
            fnmatch(str(path), pattern)
            for path in (file, *file.parents)
            if path.is_relative_to(root)
            for pattern in patterns
        )
    ]
    if ignored:
        first = stable_path(ignored[0], here)
        yield f"{len(ignored)} test file(s) were ignored, the first being {first}"
    for override in given.override_ini or ():
        if override.startswith(_COLLECTION_KEYS):
            yield f"`-o {override}` changed which tests were collected"
    if getattr(given, "lf", False):
        yield "--last-failed kept tests from being collected"


def refuse_narrowing(from_environment: Namespace) -> None:
    """A pipeline's author reads the command line, and would never know what the variable took."""
    flags = [flag for key, flag in _NARROWING.items() if getattr(from_environment, key, None)]
    overrides = from_environment.override_ini or ()
    flags += [f"-o {each}" for each in overrides if each.startswith((*_COLLECTION_KEYS, "addopts"))]
    if flags:
        raise UsageError(
            f"PYTEST_ADDOPTS has {flags[0]}, which would keep tests from running unseen; "
            "unset it, or give that on the command line"
        )
