"""ClassAds, as HTCondor's tools print them with `-json`."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from crosswind.model.errors import ToolFailed

#: Values of JobStatus.
IDLE, RUNNING, REMOVED, COMPLETED, HELD, TRANSFERRING_OUTPUT, SUSPENDED = range(1, 8)


class Ad(Mapping[str, Any]):
    """Names ignore case, as in HTCondor. An expression is given as its text."""

    def __init__(self, attributes: Mapping[str, Any]) -> None:
        self._attributes = {name.lower(): (name, value) for name, value in attributes.items()}

    def __getitem__(self, name: str) -> Any:
        value = self._attributes[name.lower()][1]
        if isinstance(value, str) and value.startswith("/Expr(") and value.endswith(")/"):
            return value[6:-2]
        return value

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self._attributes.values())

    def __len__(self) -> int:
        return len(self._attributes)

    def __repr__(self) -> str:
        shown = ("Name", "GlobalJobId", "State", "Activity", "JobStatus")
        return f"<ad {' '.join(f'{name}={self[name]}' for name in shown if name in self)}>"


def parse_ads(text: str) -> list[Ad]:
    try:
        return [Ad(each) for each in json.loads(text.strip() or "[]", strict=False)]
    except (ValueError, AttributeError, TypeError):
        raise ToolFailed(f"a query printed no list of ads: {text[:200]!r}") from None
