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
_MAX_STACKS, _MAX_FRAME_WIDTH = 2, 160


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
    #: Of a crash or a sanitizer's report: the frames, innermost first.
    stack: str = ""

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


def with_stacks(failures: Sequence[Failure]) -> list[Failure]:
    """Of a crash that came again, the last, since that is the one whose core was kept."""
    return list({each.text: each for each in failures if each.stack}.values())


def tell_with_stacks(failures: Sequence[Failure]) -> str:
    """The stacks follow the whole message, so that they part nothing that a signature spans."""
    lines = [tell(failures)]
    for each in with_stacks(failures)[:_MAX_STACKS]:
        lines += ["", f"The stack of the {each.daemon} on {each.host}:"]
        lines += [frame[:_MAX_FRAME_WIDTH] for frame in each.stack.splitlines()]
    return "\n".join(lines)
