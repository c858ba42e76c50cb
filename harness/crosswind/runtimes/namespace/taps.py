"""Cables from a lab's router to hosts that are not namespaces on this machine."""

import fcntl
import os
import struct

from crosswind.model.errors import HarnessError, Unavailable
from crosswind.model.variants import Network as Stack
from crosswind.runtimes.namespace.network import NamespaceNetwork

_TUNSETIFF, _IFF_TAP, _IFF_NO_PI = 0x400454CA, 0x0002, 0x1000


def plug_tap(network: NamespaceNetwork, stack: Stack = "ipv4") -> tuple[int, str]:
    """A descriptor that carries a new host's Ethernet frames, and that host's address."""
    interface, address = network.allocate(stack)
    try:
        tap = network.router.open_inside("/dev/net/tun")
    except HarnessError as error:
        raise Unavailable(f"{error}; run `modprobe tun; chmod 666 /dev/net/tun` as root") from None
    try:
        fcntl.ioctl(
            tap, _TUNSETIFF, struct.pack("16sH22x", interface.encode(), _IFF_TAP | _IFF_NO_PI)
        )
        network.router.ip(network.route_commands(interface, address, stack))
    except BaseException:
        os.close(tap)
        raise
    return tap, address
