"""Every fault that can be applied to a lab."""

from crosswind.faults.machines import MachineFaults
from crosswind.faults.names import NameFaults
from crosswind.faults.packets import PacketFaults
from crosswind.faults.streams import StreamFaults


class Faults(StreamFaults, PacketFaults, NameFaults, MachineFaults):
    """The `faults` fixture. Each method applies a fault at once and returns it."""
