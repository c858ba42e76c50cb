"""IPv4 and IPv6 packets, as far as the tap reads and forges them."""

import socket
import struct
from typing import NamedTuple

FIN, SYN, RST, ACK = 0x01, 0x02, 0x04, 0x10

#: An address and a port.
End = tuple[str, int]


class Packet(NamedTuple):
    protocol: str
    source: End
    target: End
    #: Cut short if the capture was; `length` is the true size.
    payload: bytes
    length: int
    flags: int = 0
    sequence: int = 0
    acknowledged: int = 0


def socket_family(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


class _Header(NamedTuple):
    protocol: int
    source: str
    target: str
    #: Where the content begins and ends.
    start: int
    total: int
    later_fragment: bool


def _ipv4(data: bytes) -> _Header:
    first, total, fragment, protocol, *ends = struct.unpack_from("!BxH2xHxB2x4s4s", data)
    source, target = map(socket.inet_ntoa, ends)
    return _Header(protocol, source, target, (first & 0x0F) * 4, total, bool(fragment & 0x1FFF))


def _ipv6(data: bytes) -> _Header:
    size, protocol, *ends = struct.unpack_from("!4xHBx16s16s", data)
    source, target = (socket.inet_ntop(socket.AF_INET6, each) for each in ends)
    start, fragment = 40, 0
    if protocol == socket.IPPROTO_FRAGMENT:
        protocol, fragment = struct.unpack_from("!BxH", data, start)
        start += 8
    return _Header(protocol, source, target, start, 40 + size, bool(fragment & 0xFFF8))


def parse(data: bytes) -> Packet | None:
    """None for anything but TCP and the first fragment of a UDP datagram."""
    try:
        read = _ipv6 if data[0] >> 4 == 6 else _ipv4
        protocol, source, target, start, total, later_fragment = read(data)
        source_port, target_port = struct.unpack_from("!HH", data, start)
        if later_fragment or protocol not in (socket.IPPROTO_TCP, socket.IPPROTO_UDP):
            return None
        ends = (source, source_port), (target, target_port)
        if protocol == socket.IPPROTO_UDP:
            return Packet("udp", *ends, data[start + 8 : total], total - start - 8)
        sequence, acknowledged, offset, flags = struct.unpack_from("!IIBB", data, start + 4)
    except (struct.error, IndexError):
        return None
    start += (offset >> 4) * 4
    return Packet("tcp", *ends, data[start:total], total - start, flags, sequence, acknowledged)


def forge(source: End, target: End, flags: int, sequence: int, acknowledged: int = 0) -> bytes:
    """An empty TCP segment for a raw socket, which fills in the checksum of an IPv4 header."""
    family = socket_family(source[0])
    addresses = socket.inet_pton(family, source[0]) + socket.inet_pton(family, target[0])
    numbers = (sequence % 2**32, acknowledged % 2**32)
    head = struct.pack("!HHIIBBH", source[1], target[1], *numbers, 5 << 4, flags, 0)
    summed = addresses + struct.pack("!HH", socket.IPPROTO_TCP, 20) + head
    total = sum(struct.unpack(f"!{len(summed) // 2}H", summed))
    while total >> 16:
        total = (total & 0xFFFF) + (total >> 16)
    if family == socket.AF_INET6:
        ip = struct.pack("!B3xHBB", 0x60, 20, socket.IPPROTO_TCP, 64)
    else:
        ip = struct.pack("!BxH4xBB2x", 0x45, 40, 64, socket.IPPROTO_TCP)
    return ip + addresses + head + struct.pack("!HH", ~total & 0xFFFF, 0)
