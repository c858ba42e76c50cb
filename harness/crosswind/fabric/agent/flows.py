"""Follows packets and keeps one record per connection, as its caller experiences it."""

from typing import Any

from .packets import ACK, FIN, RST, SYN, End, Packet
from .wire import CCB_REVERSE_CONNECT, LIMIT, Opening, OpeningReader, command_in

_DNS = 53
#: How long an ended connection is remembered, for the sake of its last packets.
_LINGER = 30


class Stream:
    """One direction of a TCP connection."""

    def __init__(self) -> None:
        self.first: int | None = None
        #: Bytes sent so far, not counting those sent twice.
        self.size = 0
        self.reader = OpeningReader()
        self._read = 0
        self._early: dict[int, bytes] = {}

    @property
    def next_sequence(self) -> int:
        return (self.first or 0) + self.size

    def take(self, packet: Packet) -> Opening | None:
        if packet.flags & SYN:
            self.first = packet.sequence + 1
        elif self.first is not None and packet.length:
            behind = (self.next_sequence - packet.sequence + 2**31) % 2**32 - 2**31
            offset = self.size - behind
            self.size = max(self.size, offset + packet.length)
            if self.reader.opening is None and 0 <= offset < LIMIT:
                self._early[offset] = max(self._early.get(offset, b""), packet.payload, key=len)
                self._read_in_order()
        return self.reader.opening

    def _read_in_order(self) -> None:
        for offset in sorted(self._early):
            if offset > self._read:
                return
            fresh = self._early.pop(offset)[self._read - offset :]
            self._read += len(fresh)
            self.reader.feed(fresh)


class Flow:
    def __init__(self, number: int, packet: Packet, now: float) -> None:
        self.caller, self.callee = packet.source, packet.target
        self.sent, self.received = Stream(), Stream()
        self.record: dict[str, Any] = {
            "number": number,
            "protocol": packet.protocol,
            "source": packet.source[0],
            "source_port": packet.source[1],
            "target": packet.target[0],
            "port": packet.target[1],
            "opened": now,
        }

    def take(self, packet: Packet, now: float) -> None:
        record, outbound = self.record, packet.source == self.caller
        (self.sent if outbound else self.received).take(packet)
        record.update(sent=self.sent.size, received=self.received.size)
        if packet.length:
            record["last_data"] = now
        if packet.flags & SYN and not outbound:
            record["established"] = True
        if packet.flags & (FIN | RST) and "ended" not in record:
            record.update(ended=now, reset=bool(packet.flags & RST), caller_ended=outbound)
        opening = self.sent.reader.opening
        if opening and opening.command == CCB_REVERSE_CONNECT:
            # The side that accepted now issues the command that it asked the broker for.
            record["reverse"] = True
            opening = self.received.reader.opening or opening
        if opening:
            record.update(opening._asdict())


class Flows:
    def __init__(self) -> None:
        self.open: dict[tuple[End, End], Flow] = {}
        self._changed: dict[int, Flow] = {}
        self._count = 0

    def take(self, packet: Packet, now: float, *, arriving: bool) -> None:
        """A forwarded packet is seen twice: `arriving` at the router, and leaving it."""
        key = (packet.source, packet.target)
        if packet.protocol == "udp":
            if arriving and _DNS not in (packet.source[1], packet.target[1]):
                details = {"sent": packet.length, "command": command_in(packet.payload)}
                self._begin(packet, now).record.update(details, ended=now)
            return
        if not (packet.length or packet.flags & (SYN | FIN | RST)):
            # A bare acknowledgement, which is every third packet, changes no record.
            return
        flow = self.open.get(key)
        if arriving and packet.flags & (SYN | ACK) == SYN:
            if flow is None or flow.sent.first != packet.sequence + 1:
                flow = self.open[key] = self._begin(packet, now)
        elif not arriving:
            # Replies count when they leave: by then a fault has dropped, forged or relayed them.
            flow = self.open.get((packet.target, packet.source))
        if flow:
            flow.take(packet, now)
            self._changed[flow.record["number"]] = flow

    def _begin(self, packet: Packet, now: float) -> Flow:
        self._count += 1
        flow = self._changed[self._count] = Flow(self._count, packet, now)
        return flow

    def changes(self, now: float) -> list[dict[str, Any]]:
        """The records that changed since the last call."""
        changed, self._changed = self._changed, {}
        self.open = {
            key: flow
            for key, flow in self.open.items()
            if now - flow.record.get("ended", now) < _LINGER
        }
        return [dict(flow.record) for flow in changed.values()]
