"""What a run set out to do: a whole profile, or a selection."""

import shlex
from dataclasses import dataclass

import pytest

from crosswind.model import shipped
from crosswind.model.requirements import Catalogue, Profile
from crosswind.plugin.plans import Plan


@dataclass(frozen=True)
class Scope:
    profile: Profile | None
    #: The options that narrow the run. Empty for a whole profile, which must then be covered.
    selection: str

    def includes(self, plan: Plan, catalogue: Catalogue) -> bool:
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
    return Scope(profile or (None if words else "smoke"), shlex.join(words))
