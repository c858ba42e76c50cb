"""One thing that HTCondor did wrong, as data. Outcomes and known issues go by these fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

FailureKind = Literal[
    # A test's own check, or one that the harness makes for it.
    "check",
    # Something did not come about in time. Only this kind can be the fault of a busy machine.
    "deadline",
    "tool",
    "start",
    "exit",
    "crash",
    "sanitizer",
    "transition",
    "breach",
]

#: What the scan of the daemons' logs finds, whatever the test was about.
OF_HEALTH = ("exit", "crash", "sanitizer", "transition")

_THEN = "; the test then failed: "
_MAX_TOLD = 5


@dataclass(frozen=True)
class Failure:
    #: A `FailureKind`. A record from a later release may have others.
    kind: str
    #: The whole failure, in words.
    text: str
    host: str = ""
    #: In lower case, as in "startd".
    daemon: str = ""
    #: What was looked at, such as "slots of worker".
    what: str = ""
    wanted: str = ""
    #: Where a wait saw several values, one on each line.
    seen: str = ""

    @property
    def of_health(self) -> bool:
        return self.kind in OF_HEALTH


def tell(failures: Sequence[Failure]) -> str:
    """One message, in which the daemons' troubles come before the test's own."""
    health = [each.text for each in failures if each.of_health]
    if len(health) > _MAX_TOLD:
        health[_MAX_TOLD:] = [f"and {len(health) - _MAX_TOLD} more"]
    own = "\n".join(each.text for each in failures if not each.of_health)
    return _THEN.join(filter(None, ("; ".join(health), own)))
