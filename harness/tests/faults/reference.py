"""The reference in docs/faults.md, from the classes. `python -m` on this module rewrites it."""

import dataclasses
import inspect
import itertools
import sys
from pathlib import Path

from crosswind.testing import Fault, Faults

PAGE = Path(__file__).parents[3] / "docs" / "faults.md"
HEADING = "## Every fault\n"
SHIPPED = {k: v for k, v in Fault.kinds.items() if v.__module__.startswith("crosswind.")}


def _row(fault):
    _, *parameters = inspect.signature(getattr(Faults, fault.kind)).parameters.values()
    call = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    keys = []
    for field in dataclasses.fields(fault):
        if model := fault._model().model_fields.get(field.name):
            alias = model.validation_alias or field.name
            key = getattr(alias, "choices", [alias])[0]
            keys.append(f"`{key}`" + f" for `{field.name}`" * (key != field.name))
    does = " ".join(fault.__doc__.split())
    return f"| `{fault.kind}{call}` | {does} | {', '.join(keys)} |\n"


def reference():
    text = HEADING
    for module, faults in itertools.groupby(by_module(), lambda fault: fault.__module__):
        title = module.rpartition(".")[2].capitalize()
        text += f"\n### {title}\n\n{inspect.getdoc(sys.modules[module])}\n\n"
        text += "| Method of `faults` | What it does | Keys in a plan |\n|---|---|---|\n"
        text += "".join(map(_row, faults))
    return text


def by_module():
    return sorted(SHIPPED.values(), key=lambda fault: fault.__module__)


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text().partition(HEADING)[0] + reference())
