"""IPv4 packets, as far as the tap reads and forges them."""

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


def parse(data: bytes) -> Packet | None:
    """None for anything but TCP and the first fragment of a UDP datagram."""
    try:
        first, total, fragment, protocol, source, target = struct.unpack_from(
            "!BxH2xHxB2x4s4s", data
        )
        start = (first & 0x0F) * 4
        source_port, target_port = struct.unpack_from("!HH", data, start)
        if fragment & 0x1FFF or protocol not in (socket.IPPROTO_TCP, socket.IPPROTO_UDP):
            return None
        ends = (socket.inet_ntoa(source), source_port), (socket.inet_ntoa(target), target_port)
        if protocol == socket.IPPROTO_UDP:
            return Packet("udp", *ends, data[start + 8 : total], total - start - 8)
        sequence, acknowledged, offset, flags = struct.unpack_from("!IIBB", data, start + 4)
    except struct.error:
        return None
    start += (offset >> 4) * 4
    return Packet("tcp", *ends, data[start:total], total - start, flags, sequence, acknowledged)


def forge(source: End, target: End, flags: int, sequence: int, acknowledged: int = 0) -> bytes:
    """An empty TCP segment for a raw socket, which fills in the IP length and checksum."""
    addresses = socket.inet_aton(source[0]) + socket.inet_aton(target[0])
    numbers = (sequence % 2**32, acknowledged % 2**32)
    head = struct.pack("!HHIIBBH", source[1], target[1], *numbers, 5 << 4, flags, 0)
    summed = addresses + struct.pack("!HH", socket.IPPROTO_TCP, 20) + head
    total = sum(struct.unpack(f"!{len(summed) // 2}H", summed))
    while total >> 16:
        total = (total & 0xFFFF) + (total >> 16)
    ip = struct.pack("!BxH4xBB2x", 0x45, 40, 64, socket.IPPROTO_TCP) + addresses
    return ip + head + struct.pack("!HH", ~total & 0xFFFF, 0)
