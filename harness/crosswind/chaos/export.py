"""Writes a plan out as an ordinary pytest test."""

import inspect
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from crosswind.chaos.invariants import Invariant
from crosswind.chaos.plan import Plan

_TEST = """\
{own}import pytest

from crosswind.testing import {names}

PLAN = {plan}


@pytest.mark.chaos
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.requirement("INV-01")
def test_{name}(trials):
    trials.run(PLAN)
"""


def _literal(value: Any, indent: str) -> str:
    inner = f"{indent}    "
    if isinstance(value, BaseModel):
        given = value.model_dump(exclude_defaults=True)
        parts = [f"{key}={_literal(getattr(value, key), inner)}" for key in given]
        opening, closing = f"{type(value).__name__}(", ")"
    elif isinstance(value, list):
        parts, opening, closing = [_literal(each, inner) for each in value], "[", "]"
    else:
        return repr(value)
    line = f"{opening}{', '.join(parts)}{closing}"
    if len(line) < 80 and "\n" not in line:
        return line
    return opening + "".join(f"\n{inner}{part}," for part in parts) + f"\n{indent}{closing}"


def as_test(plan: Plan) -> str:
    name = "_".join(re.findall(r"[a-z0-9]+", f"no {plan.signature or 'breach'}".lower())[:8])
    used = {type(each).__name__ for each in [plan, *plan.jobs, *plan.faults, *plan.workloads]}
    own = [f"import {file.stem}  # noqa: F401\n" for file in own_files(plan)]
    names = ", ".join(["LINUX", *sorted(used)])
    return _TEST.format(own="".join(own), names=names, plan=_literal(plan, ""), name=name)


def own_files(plan: Plan) -> list[Path]:
    """Those that define the user's own classes in the plan. Its test needs them beside it."""
    classes: list[type] = [each.spec for each in plan.faults]
    classes += [*(each.spec for each in plan.workloads), *map(Invariant.named, plan.invariants)]
    own = [each for each in classes if not each.__module__.startswith("crosswind.")]
    return sorted({Path(inspect.getfile(each)) for each in own})
