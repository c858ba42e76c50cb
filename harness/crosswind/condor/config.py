"""The HTCondor configuration of a lab's host, as text. Later layers win."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from crosswind.condor.timers import lab_timers
from crosswind.model.errors import UsageError
from crosswind.model.placement import DOMAIN, Placement
from crosswind.model.topology import Role
from crosswind.model.versions import for_version

Knobs = Mapping[str, Any]

#: In the ads of a host's master, startd and schedd: it finds them whatever DNS calls the host.
LABEL = "CrosswindHost"

DAEMONS: dict[Role, tuple[str, ...]] = {
    "manager": ("collector", "negotiator"),
    "submit": ("schedd",),
    "execute": ("startd",),
}
#: What `parse_log` reads.
LOG_FORMAT = {"ALL_DEBUG": "D_SUB_SECOND D_PID", "DEBUG_TIME_FORMAT": '"%m/%d/%y %H:%M:%S"'}
#: The last layer, so that a debug level from any other keeps the time stamps and pids.
KEEP_LOG_FORMAT = f"ALL_DEBUG = $(ALL_DEBUG) {LOG_FORMAT['ALL_DEBUG']}\n"
_SECURITY = {">=24": "security:recommended", "": "security:recommended_v9_0"}


class _Default(Enum):
    DEFAULT = "DEFAULT"


#: As a knob's value: drop Crosswind's setting, so that HTCondor's own default holds.
DEFAULT = _Default.DEFAULT


@dataclass(frozen=True)
class Program:
    """As a knob's value or a job's executable: `programs/NAME.sh`, or `.bat` on Windows."""

    name: str


def trust_domain(pool: str) -> str:
    return f"{pool}.{DOMAIN}"


def daemons_of(placement: Placement, everyone: Sequence[Placement]) -> list[str]:
    """A pool has one negotiator, on its first manager."""
    names = [name for role in DAEMONS if role in placement.roles for name in DAEMONS[role]]
    negotiates = managers_of(placement.pool, everyone)[0].name == placement.name
    return ["master", *(name for name in names if negotiates or name != "negotiator")]


def managers_of(pool: str, everyone: Sequence[Placement]) -> list[Placement]:
    return [each for each in everyone if each.pool == pool and "manager" in each.roles]


def lab_knobs(
    placement: Placement,
    everyone: Sequence[Placement],
    flock_to: Sequence[str],
    version: str,
    scratch: str,
) -> dict[str, Any]:
    """A pool set up as a real site's is, but for its intervals."""
    managers = managers_of(placement.pool, everyone)
    return {
        "use": for_version(version, _SECURITY),
        "DAEMON_LIST": " ".join(daemons_of(placement, everyone)).upper(),
        "CONDOR_HOST": managers[0].fqdn,
        "COLLECTOR_HOST": ", ".join(manager.fqdn for manager in managers),
        "FLOCK_TO": ", ".join(managers_of(pool, everyone)[0].fqdn for pool in flock_to),
        "TRUST_DOMAIN": trust_domain(placement.pool),
        # The identity that this pool gives to schedds that flock to it.
        "ALLOW_ADVERTISE_SCHEDD": "$(ALLOW_DAEMON) flock@$(TRUST_DOMAIN)",
        LABEL: f'"{placement.name}"',
        **{
            f"SYSTEM_{daemon}_ATTRS": f"$(SYSTEM_{daemon}_ATTRS) {LABEL}"
            for daemon in ("MASTER", "STARTD", "SCHEDD")
        },
        "STARTER_JOB_ENVIRONMENT": f"\"CROSSWIND_SCRATCH='{scratch}'\"",
        # The same slot on any machine, however many labs share it.
        "NUM_CPUS": 4,
        "MEMORY": 4096,
        # Newer releases ask for a gigabyte, which is more than a host has.
        "JOB_DEFAULT_REQUESTDISK": "DiskUsage",
        "RUNBENCHMARKS": False,
        # A RESCHEDULE that meets a negotiation cycle stalls both daemons for 20 s.
        "SCHEDD_SEND_RESCHEDULE": False,
        **LOG_FORMAT,
        "DEFAULT_USERLOG_FORMAT_OPTIONS": "ISO_DATE UTC SUB_SECOND",
        **lab_timers(placement.timers),
    }


def without_defaults(knobs: Knobs, later: Knobs) -> dict[str, Any]:
    restored = {name.upper() for name, value in later.items() if value is DEFAULT}
    return {name: value for name, value in knobs.items() if name.upper() not in restored}


def render(knobs: Knobs, install: Callable[[Program], str]) -> str:
    """`use` takes one template or a list. `install` gives a program's path on the host."""
    lines = []
    for name, value in knobs.items():
        if name.upper() in ("ARCH", "OPSYS"):
            raise UsageError(f"{name}: a host may not imitate a platform; set `platform` instead")
        if name.lower() == "use":
            lines += [f"use {each}" for each in ([value] if isinstance(value, str) else value)]
        elif isinstance(value, Program):
            lines.append(f"{name} = {install(value)}")
        elif "\n" in str(value):
            lines.append(f"{name} @=crosswind\n{value}\n@crosswind")
        elif value is not DEFAULT:
            lines.append(f"{name} = {value}")
    return "".join(f"{line}\n" for line in lines)
