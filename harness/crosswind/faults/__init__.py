"""Apply, prove and undo one fault. A module's faults are known once it is imported here."""

from crosswind.faults import daemons, dates, kerberos, machines, names, packets, streams  # noqa: F401
