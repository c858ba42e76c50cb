"""Cables from a lab's router to hosts that are not namespaces on this machine."""

import ctypes
import fcntl
import os
import struct
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from crosswind.model.errors import HarnessError, Unavailable
from crosswind.runtimes.namespace.enclosure import Enclosure
from crosswind.runtimes.namespace.network import NamespaceNetwork

T = TypeVar("T")

_CLONE_NEWNET = 0x40000000
_TUNSETIFF, _IFF_TAP, _IFF_NO_PI = 0x400454CA, 0x0002, 0x1000


def join_network(namespace_file: str) -> None:
    """Moves the calling thread, and what it starts from now on, to that network namespace."""
    namespace = os.open(namespace_file, os.O_RDONLY)
    try:
        if ctypes.CDLL(None, use_errno=True).setns(namespace, _CLONE_NEWNET) != 0:
            raise HarnessError(f"cannot enter {namespace_file}: {os.strerror(ctypes.get_errno())}")
    finally:
        os.close(namespace)


def in_network(enclosure: Enclosure, action: Callable[[], T]) -> T:
    """A socket or interface that `action` makes stays in the enclosure's network."""

    def visit() -> T:
        join_network(f"/proc/{enclosure.pid}/ns/net")
        return action()

    with ThreadPoolExecutor(max_workers=1) as visitor:
        return visitor.submit(visit).result()


def plug_tap(network: NamespaceNetwork) -> tuple[int, str]:
    """A descriptor that carries a new host's Ethernet frames, and that host's address."""
    interface, address = network.allocate()
    try:
        tap = in_network(network.router, lambda: os.open("/dev/net/tun", os.O_RDWR))
    except OSError as error:
        raise Unavailable(f"/dev/net/tun: {error.strerror}; run `modprobe tun`") from None
    try:
        fcntl.ioctl(
            tap, _TUNSETIFF, struct.pack("16sH22x", interface.encode(), _IFF_TAP | _IFF_NO_PI)
        )
        network.router.ip(network.route_commands(interface, address))
    except BaseException:
        os.close(tap)
        raise
    return tap, address
