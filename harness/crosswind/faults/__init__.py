"""Apply, prove and undo one fault. A module's faults are known once it is imported here."""

from crosswind.faults import (  # noqa: F401
    daemons,
    dates,
    interruptions,
    kerberos,
    machines,
    names,
    packets,
    streams,
)
