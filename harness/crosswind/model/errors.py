"""The exception type decides a test's outcome, so every error belongs to one of these."""

from collections.abc import Sequence
from typing import ClassVar, Self

from crosswind.model.failures import Failure, FailureKind, tell_with_stacks


class UsageError(Exception):
    """Bad input. The message is one line that names the place and the fix. Exit status 2."""


class HarnessError(Exception):
    """Crosswind could not do its own part: outcome `error`, exit status 3."""


class DeadlineExceeded(HarnessError):
    """A command on a host did not return in time."""


class FaultMissed(HarnessError):
    """A fault cannot show that it took effect, so the test proves nothing."""


class LabBroken(HarnessError):
    """The router or a host broke under a test, so what the test then found proves nothing."""


class Unavailable(HarnessError):
    """This machine lacks something; the message has the remedy. Outcome `not-run`."""


class NotApplicable(Unavailable):
    """The test does not apply to what was supplied: listed as `not-run`, and never required."""


class Violation(AssertionError):
    """HTCondor did the wrong thing: outcome `failed`, exit status 1."""

    kind: ClassVar[FailureKind] = "check"

    def __init__(self, text: str, **fields: str) -> None:
        """`fields` are those of `Failure`."""
        super().__init__(text)
        self.failures: Sequence[Failure] = [Failure(self.kind, text, **fields)]

    @classmethod
    def of(cls, failures: Sequence[Failure]) -> Self:
        violation = cls(tell_with_stacks(failures))
        violation.failures = failures
        return violation


class TooLate(Violation):
    """What was waited for did not come in time."""

    kind = "deadline"


class ToolFailed(Violation):
    """One of HTCondor's command-line tools failed or hung."""

    kind: ClassVar[FailureKind] = "tool"


class ToolHung(ToolFailed):
    kind = "deadline"


class Unhealthy(Violation):
    """A daemon crashed, would not start, or broke the slot state machine.

    It fails the run even in a test of a merely observed requirement.
    """

    kind: ClassVar[FailureKind] = "start"


class SlowStart(Unhealthy):
    """A daemon was not of use in time, though none had crashed."""

    kind = "deadline"
