"""Reads which HTCondor command a connection carries from its first bytes.

A message is one or more frames: an end-of-message flag, a 4-byte length, and the content.
Integers take 8 bytes and strings end in NUL. A connection opens with an optional shared-port
message (75), and then either a bare command number or DC_AUTHENTICATE with an ad that names
the command. All of that is clear text, even where everything after it is encrypted.
"""

import re
from typing import NamedTuple

SHARED_PORT_CONNECT = 75
CCB_REVERSE_CONNECT = 69
DC_AUTHENTICATE = 60010

_HEADER = 5
_INTEGER = 8
#: No opening is nearly this long, so more is not HTCondor.
LIMIT = 64 * 1024


class Opening(NamedTuple):
    #: None if the bytes are not HTCondor's.
    command: int | None
    #: The daemon's socket behind shared port, such as `startd_12_ab3f`.
    endpoint: str = ""
    #: Whether an existing security session is used.
    resumed: bool = False


class OpeningReader:
    """Feed it one direction of a connection, in pieces of any size."""

    def __init__(self) -> None:
        self.opening: Opening | None = None
        self._buffer = b""
        self._message = b""
        self._consumed = 0
        self._endpoint: str | None = None

    def feed(self, data: bytes) -> Opening | None:
        """None until the bytes so far decide the matter."""
        if self.opening is None:
            self._buffer += data
            self.opening = self._advance()
        return self.opening

    def _advance(self) -> Opening | None:
        while self._buffer:
            if self._buffer[0] > 1:
                return Opening(None)
            if len(self._buffer) < _HEADER:
                break
            end = _HEADER + int.from_bytes(self._buffer[1:_HEADER], "big")
            if self._consumed + end > LIMIT:
                return Opening(None)
            if len(self._buffer) < end:
                break
            frame, self._buffer = self._buffer[:end], self._buffer[end:]
            self._consumed += end
            self._message += frame[_HEADER:]
            if frame[0] == 1:
                message, self._message = self._message, b""
                if opening := self._interpret(message):
                    return opening
        return None

    def _interpret(self, message: bytes) -> Opening | None:
        if len(message) < _INTEGER or any(message[:4]):
            return Opening(None)
        number, rest = int.from_bytes(message[:_INTEGER], "big"), message[_INTEGER:]
        if number == SHARED_PORT_CONNECT and self._endpoint is None:
            self._endpoint = rest.partition(b"\0")[0].decode(errors="replace")
            return None
        if number != DC_AUTHENTICATE:
            return Opening(number, self._endpoint or "")
        ad = b"\0" + rest[_INTEGER:]
        resumed = b'\0UseSession = "YES"' in ad
        return Opening(command_in(ad), self._endpoint or "", resumed)


def command_in(ad: bytes) -> int | None:
    found = re.search(rb"\0Command = (\d{1,9})\0", ad)
    return int(found[1]) if found else None


class PayloadWatcher:
    """Tells when a caller has got past the handshake and sent its whole request.

    Handshake messages begin with a small integer. An encrypted one begins with a random
    initialisation vector, so the first of those is the request.
    """

    def __init__(self) -> None:
        self.delivered = False
        self._buffer = b""
        self._encrypted = False

    def feed(self, data: bytes) -> bool:
        self._buffer += b"" if self.delivered else data
        while not self.delivered and len(self._buffer) >= _HEADER:
            end = _HEADER + int.from_bytes(self._buffer[1:_HEADER], "big")
            if len(self._buffer) < end:
                break
            frame, self._buffer = self._buffer[:end], self._buffer[end:]
            if frame[_HEADER : _HEADER + 4] not in (b"", b"\0\0\0\0", b"\xff\xff\xff\xff"):
                self._encrypted = True
            self.delivered = self._encrypted and frame[0] == 1
        return self.delivered
