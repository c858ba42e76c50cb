"""Writes a plan out as an ordinary pytest test."""

import re
from typing import Any

from pydantic import BaseModel

from crosswind.chaos.plan import Plan

_TEST = """\
import pytest

from crosswind.testing import LINUX, Batch, Blow, Plan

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
    return _TEST.format(plan=_literal(plan, ""), name=name)
