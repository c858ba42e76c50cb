"""What a run set out to do: a whole profile, or a selection."""

import glob
import os
import shlex
from dataclasses import dataclass
from fnmatch import fnmatch

import pytest

from crosswind.model import shipped
from crosswind.model.requirements import Catalogue, Profile
from crosswind.run.cases import Case


@dataclass(frozen=True)
class Scope:
    profile: Profile | None
    #: The options that narrow the run. Empty for a whole profile, which must then be covered.
    selection: str
    #: The files of a whole profile that `--ignore` or `--ignore-glob` keeps from being collected.
    ignored: tuple[str, ...] = ()

    def includes(self, plan: Case, catalogue: Catalogue) -> bool:
        if self.profile is None:
            return True
        if self.profile == "smoke" and plan.target.runtime == "vm":
            return False
        rows = [catalogue.get(name) for name in plan.requirements]
        return any(row is None or row.in_profile(self.profile) for row in rows)


def scope_of(config: pytest.Config, profile: Profile | None) -> Scope:
    here = config.invocation_params.dir
    everything = any((here / each).resolve() == shipped.SUITES for each in config.args)
    words = [] if everything else list(config.args)
    for flag, expression in (("-m", config.option.markexpr), ("-k", config.option.keyword)):
        words += [flag, expression] if expression else []
    ignored = () if words else _ignored(config)
    return Scope(profile or (None if words else "smoke"), shlex.join(words), ignored)


def _ignored(config: pytest.Config) -> tuple[str, ...]:
    """Another test may fill the same cell, so the catalogue cannot show that these are missing."""
    here, options = config.invocation_params.dir, config.option
    patterns = [glob.escape(str((here / each).resolve())) for each in options.ignore or ()]
    patterns += [os.path.normpath(here / each) for each in options.ignore_glob or ()]
    return tuple(
        str(file.relative_to(shipped.ROOT))
        for file in sorted(shipped.SUITES.rglob("test_*.py") if patterns else ())
        if any(
            fnmatch(str(path), pattern)
            for path in (file, *file.parents)
            if path.is_relative_to(shipped.SUITES)
            for pattern in patterns
        )
    )
