"""Everything that a test imports."""

from crosswind.chaos.history import Breach, History
from crosswind.chaos.invariants import Invariant
from crosswind.chaos.plan import Plan
from crosswind.chaos.schedule import ScheduledFault, ScheduledWorkload
from crosswind.chaos.workload import Cluster, Workload
from crosswind.condor.ads import COMPLETED, HELD, IDLE, REMOVED, RUNNING, SUSPENDED
from crosswind.condor.config import DEFAULT, Program
from crosswind.condor.events import EventKind
from crosswind.condor.jobs import Job
from crosswind.condor.node import Node
from crosswind.faults.fault import Fault
from crosswind.faults.faults import Faults
from crosswind.lab.lab import Lab
from crosswind.model.platforms import LINUX, LINUX_I686, LINUX_X86_64, WINDOWS_X86_64
from crosswind.model.versions import for_version, in_range
from crosswind.waiting.matchers import (
    ABSENT,
    EMPTY,
    NOT_EMPTY,
    PRESENT,
    all_have,
    any_has,
    at_least,
    at_most,
    between,
    count,
    excludes,
    has,
    includes,
    matching,
    none_has,
    other_than,
    satisfies,
)
from crosswind.waiting.waits import always, eventually

Submitted = EventKind.Submitted
Executing = EventKind.Executing
Evicted = EventKind.Evicted
Terminated = EventKind.Terminated
ShadowException = EventKind.ShadowException
Aborted = EventKind.Aborted
Suspended = EventKind.Suspended
Unsuspended = EventKind.Unsuspended
Held = EventKind.Held
Released = EventKind.Released
Disconnected = EventKind.Disconnected
Reconnected = EventKind.Reconnected
ReconnectFailed = EventKind.ReconnectFailed

#: Earlier names, which saved tests use.
Batch, Blow = Cluster, ScheduledFault

__all__ = [
    "ABSENT",
    "COMPLETED",
    "DEFAULT",
    "EMPTY",
    "HELD",
    "IDLE",
    "LINUX",
    "LINUX_I686",
    "LINUX_X86_64",
    "NOT_EMPTY",
    "PRESENT",
    "REMOVED",
    "RUNNING",
    "SUSPENDED",
    "WINDOWS_X86_64",
    "Aborted",
    "Batch",
    "Blow",
    "Breach",
    "Cluster",
    "Disconnected",
    "EventKind",
    "Evicted",
    "Executing",
    "Fault",
    "Faults",
    "Held",
    "History",
    "Invariant",
    "Job",
    "Lab",
    "Node",
    "Plan",
    "Program",
    "ReconnectFailed",
    "Reconnected",
    "Released",
    "ScheduledFault",
    "ScheduledWorkload",
    "ShadowException",
    "Submitted",
    "Suspended",
    "Terminated",
    "Unsuspended",
    "Workload",
    "all_have",
    "always",
    "any_has",
    "at_least",
    "at_most",
    "between",
    "count",
    "eventually",
    "excludes",
    "for_version",
    "has",
    "in_range",
    "includes",
    "matching",
    "none_has",
    "other_than",
    "satisfies",
]
