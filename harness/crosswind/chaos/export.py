"""Writes a plan out as an ordinary pytest test."""

import inspect
import pprint
import re
import textwrap
from pathlib import Path

from crosswind.chaos.invariants import Invariant
from crosswind.chaos.plan import Plan

_TEST = """\
{own}import pytest

from crosswind.testing import LINUX, Plan

PLAN = Plan.model_validate(
{keys}
)


@pytest.mark.chaos
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.requirement("INV-01")
def test_{name}(trials):
    trials.run(PLAN)
"""


def as_test(plan: Plan) -> str:
    name = "_".join(re.findall(r"[a-z0-9]+", f"no {plan.signature or 'breach'}".lower())[:8])
    own = "".join(f"import {file.stem}  # noqa: F401\n" for file in own_files(plan))
    keys = pprint.pformat(plan.model_dump(exclude_defaults=True), width=100, sort_dicts=False)
    return _TEST.format(own=own, keys=textwrap.indent(keys, "    "), name=name)


def own_files(plan: Plan) -> list[Path]:
    """Those that define the user's own classes in the plan. Its test needs them beside it."""
    classes: list[type] = [each.spec for each in plan.faults]
    classes += [*(each.spec for each in plan.workloads), *map(Invariant.named, plan.invariants)]
    own = [each for each in classes if not each.__module__.startswith("crosswind.")]
    return sorted({Path(inspect.getfile(each)) for each in own})
