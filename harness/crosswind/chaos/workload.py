"""What a plan asks of a pool: clusters of jobs, and workloads of a user's own."""

from collections.abc import Iterable
from typing import Any, ClassVar

from pydantic import Field

from crosswind.faults.kinds import Kind
from crosswind.lab.lab import Lab
from crosswind.model.files import Table

#: The longest that a plan may be, in seconds.
MAX_SECONDS = 86_400


class Cluster(Table):
    """One run of `condor_submit`."""

    #: Seconds from the start of the plan.
    at: float = Field(default=0, ge=0, le=MAX_SECONDS)
    host: str = "submit"
    count: int = Field(default=1, ge=1, le=1000)
    #: Unset, the last job runs until every `when_running` fault is over; the others end at once.
    seconds: int | None = Field(default=None, ge=0, le=MAX_SECONDS)
    input_bytes: int = Field(default=1024, ge=0, le=64 << 20)
    exit_code: int = Field(default=0, ge=0, le=255)
    chatty: bool = False
    #: The hosts on which its jobs may run. Empty for all.
    on: list[str] = []
    #: Further lines of the submit file.
    commands: dict[str, str | int | bool] = {}


class Workload(Kind):
    """Its fields are its keys in a plan. It overrides either method, or both."""

    noun = "workload"
    kinds: ClassVar[dict[str, Any]] = {}

    def clusters(self) -> Iterable[Cluster]:
        """Jobs that every invariant judges. Each `at` counts from the workload's own."""
        return ()

    def run(self, lab: Lab) -> None:
        """Anything else. It has a thread of its own, and the plan does not end before it does."""
