"""The exception type decides a test's outcome, so every error belongs to one of these."""


class UsageError(Exception):
    """Bad input. The message is one line that names the place and the fix. Exit status 2."""


class HarnessError(Exception):
    """Crosswind could not do its own part: outcome `error`, exit status 3."""


class DeadlineExceeded(HarnessError):
    """A command on a host did not return in time."""


class FaultMissed(HarnessError):
    """A fault cannot show that it took effect, so the test proves nothing."""


class Unavailable(HarnessError):
    """This machine lacks something; the message has the remedy. Outcome `not-run`."""


class NotApplicable(Unavailable):
    """The test does not apply to what was supplied: listed as `not-run`, and never required."""


class Violation(AssertionError):
    """HTCondor did the wrong thing: outcome `failed`, exit status 1."""


class ToolFailed(Violation):
    """One of HTCondor's command-line tools failed or hung."""


class Unhealthy(Violation):
    """A daemon crashed, would not start, or broke the slot state machine.

    It fails the run even in a test of a merely observed requirement.
    """
