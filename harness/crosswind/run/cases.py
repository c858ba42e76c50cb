"""A case is one test on one target, with the lab that it gets."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from crosswind.lab.settings import Settings
from crosswind.model.errors import NotApplicable, Unavailable
from crosswind.model.placement import Placement
from crosswind.model.platforms import LINUX, Target
from crosswind.model.results import Result
from crosswind.model.topology import Topology
from crosswind.model.variants import Variant, name_of
from crosswind.model.versions import has_fix, in_range

UNREACHED = "the run ended before this test"


def check_methods(placements: Iterable[Placement], settings: Settings) -> None:
    """`settings` are the run's. It is incomplete only if its own method is beyond the candidate."""
    for each in placements:
        if reason := settings.cannot(each):
            asked = each.security == settings.variant.security
            essential = each.build == "candidate" and each.platform in LINUX
            raise (Unavailable if asked and essential else NotApplicable)(reason)


@dataclass(frozen=True)
class Case:
    test: str
    requirements: list[str]
    target: Target
    variant: Variant
    #: Of the host under test.
    runtime: str
    topology: Topology
    placements: list[Placement]
    unstarted: frozenset[str]
    #: The candidate versions that the test is for.
    versions: str
    fixed_in: list[str]
    #: Why it will not run, and whether that makes the run incomplete.
    obstacle: str = ""
    required: bool = True
    suite: str = ""
    repeat_of: str = ""
    pool_time: bool = False

    @property
    def where(self) -> str:
        """The target, and the variant if it is not the default."""
        return "+".join(filter(None, (str(self.target), name_of(self.variant.unusual))))

    @property
    def evidence_folder(self) -> str:
        """Relative to the run's."""
        name = re.sub(r"[^\w.-]+", "-", self.test.rpartition("::")[2]).strip("-")
        digest = hashlib.sha256(self.test.encode()).hexdigest()[:6]
        return f"evidence/{name.removeprefix('test_')[:120]}-{digest}"

    def check_version(self, settings: Settings) -> None:
        """Only a build that is prepared can tell its version."""
        settings.runtimes.prepare()
        version = settings.supply.get("candidate", self.target.platform).version
        if not in_range(version, self.versions):
            raise NotApplicable(f"the test is for HTCondor {self.versions}, not {version}")
        if self.fixed_in and not has_fix(version, self.fixed_in):
            fixes = ", ".join(self.fixed_in)
            raise NotApplicable(f"the test needs a change that came in {fixes}; {version} lacks it")

    def results(self, **fields: Any) -> list[Result]:
        """One for each requirement."""
        fields.update(platform=self.target.platform.name, runtime=self.runtime, test=self.test)
        fields.update(suite=self.suite, repeat_of=self.repeat_of, variant=self.variant.unusual)
        return [Result(requirement=name, **fields) for name in self.requirements]

    def unreached(self) -> list[Result]:
        """What stands in the record until the test has run."""
        message = self.obstacle or UNREACHED
        return self.results(outcome="not-run", message=message, required=self.required)
