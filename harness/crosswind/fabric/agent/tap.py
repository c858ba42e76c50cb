"""The wire tap: watches every packet on the router without being in its way."""

import select
import socket
import struct
import threading
import time
from typing import Any

from . import packets
from .flows import Flow, Flows
from .packets import ACK, RST, End

#: Marks forged packets, which the packet filter exempts from connection tracking.
FORGED_MARK = 1

_ETH_P_ALL = 0x0003
#: The Ethernet types of IPv4 and IPv6.
_IP = (0x0800, 0x86DD)
_SO_RCVBUFFORCE, _SO_TIMESTAMP = 33, 29
_CAPTURE = 16 * 1024


def _inject(packet: bytes, address: str) -> None:
    with socket.socket(packets.socket_family(address), socket.SOCK_RAW, socket.IPPROTO_RAW) as raw:
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, FORGED_MARK)
        raw.sendto(packet, (address, 0))


class Tap:
    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(_ETH_P_ALL))
        try:
            self._socket.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, 64 << 20)
        except PermissionError:
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 << 20)
        self._socket.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMP, 1)
        self._socket.setblocking(False)
        self._flows = Flows()
        self._lock = threading.Lock()
        #: While severing: the latest packet from each end in question.
        self._answers: dict[tuple[End, End], packets.Packet | None] = {}
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def alive(self) -> bool:
        return self._thread.is_alive()

    def _watch(self) -> None:
        while True:
            select.select([self._socket], [], [])
            # The kernel stamps each packet, so reading them in batches loses nothing.
            time.sleep(0.02)
            with self._lock:
                self._drain()

    def _drain(self) -> None:
        while True:
            try:
                data, stamps, _, (interface, kind, way, *_) = self._socket.recvmsg(_CAPTURE, 64)
            except BlockingIOError:
                return
            if interface != "lo" and kind in _IP and (packet := packets.parse(data)):
                seconds, microseconds = struct.unpack("ll", stamps[0][2])
                arriving = way != socket.PACKET_OUTGOING
                self._flows.take(packet, seconds + microseconds / 1e6, arriving=arriving)
                if arriving and (packet.source, packet.target) in self._answers:
                    self._answers[packet.source, packet.target] = packet

    def changes(self) -> list[dict[str, Any]]:
        with self._lock:
            self._drain()
            return self._flows.changes(time.time())

    def sever(self, numbers: list[int]) -> list[int]:
        """Resets both ends of open connections, as a middlebox would.

        Returns those of which both ends have confirmed it. The callee of a relayed connection knows
        it by another port, and hears only when the relay has next probed the caller.
        """
        with self._lock:
            self._drain()
            flows = [f for f in self._flows.open.values() if f.record["number"] in numbers]
            return [flow.record["number"] for flow in flows if self._sever(flow)]

    def _sever(self, flow: Flow) -> bool:
        expected = {
            (flow.caller, flow.callee): flow.received.next_sequence,
            (flow.callee, flow.caller): flow.sent.next_sequence,
        }
        for attempt in range(10):
            self._answers = dict.fromkeys(expected)
            for (end, peer), sequence in expected.items():
                _inject(packets.forge(peer, end, RST, sequence), end[0])
            # A stale segment draws a reset from an end that has let go, and from one that has
            # not, the sequence number that it would accept.
            for (end, peer), sequence in expected.items():
                _inject(packets.forge(peer, end, ACK, sequence - 2, 1), end[0])
            time.sleep(0.01 + 0.1 * attempt)
            self._drain()
            answers, self._answers = self._answers, {}
            for key, answer in answers.items():
                if answer and answer.flags & RST:
                    del expected[key]
                elif answer:
                    expected[key] = answer.acknowledged
            if not expected:
                return True
        return False
