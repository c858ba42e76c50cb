"""A bash in a container, kept open, because the engine takes 100 ms or more for each `exec`."""

import contextlib
import secrets
import shlex
import socket
import struct
import time
from collections.abc import Sequence
from typing import Any

#: A tmpfs of the container's, for the streams of the commands that are running.
SPOOL = "/run/crosswind"
#: What such a shell is called in a list of processes.
NAME = "crosswind-shell"
#: Reads its commands from standard input, and ends with it. If nobody sends a first line, as
#: when a run is killed before it has attached, it gives up.
ARGV = ("bash", "-c", f"read -r -t 300 && exec -a {NAME} bash -s")

_FRAME = struct.Struct(">BxxxL")
_STDERR = 2

# Some engines allow 2^30 descriptors, and daemons close each one in turn. Streams go to files,
# so that a process that a command leaves behind cannot write into the answer to the next.
_PRELUDE = f"""
[ "$(ulimit -Hn)" -le 524288 ] || ulimit -n 524288
ulimit -Sn 1024
umask 022
answer() {{
    local mark=$1 size=$2 at={SPOOL}/$1 input=/dev/null
    shift 2
    if [ "$size" != 0 ]; then input=$at.in; head -c "$size" >"$input"; fi
    "$@" <"$input" >"$at.out" 2>"$at.err"
    printf %s "$?$mark"
    [ ! -s "$at.out" ] || cat "$at.out"
    printf %s "$mark"
    [ ! -s "$at.err" ] || cat "$at.err"
    rm -f "$at".*
    echo "$mark"
}}
"""


class Shell:
    """For one thread at a time. Its methods raise `OSError`, after which it is of no more use."""

    def __init__(self, stream: Any) -> None:
        """`stream` is what the SDK gives for an attached `ARGV`."""
        # The stream keeps alive the HTTP response, whose end would close the socket.
        self._stream = stream
        self._socket: socket.socket = getattr(stream, "_sock", stream)
        self._output = bytearray()
        self._complaints = b""
        self.send(_PRELUDE.encode())

    def send(self, data: bytes, limit: float = 60) -> None:
        self._socket.settimeout(limit)
        self._socket.sendall(data)

    def read_through(self, end: bytes, limit: float) -> bytes:
        """Standard output, up to and with `end`."""
        deadline = time.monotonic() + limit
        searched = 0
        while (found := self._output.find(end, searched)) < 0:
            searched = max(0, len(self._output) - len(end))
            stream, size = _FRAME.unpack(self._receive(_FRAME.size, deadline))
            data = self._receive(size, deadline)
            if stream == _STDERR:
                self._complaints = (self._complaints + data)[-400:]
            else:
                self._output += data
        text = bytes(self._output[: found + len(end)])
        del self._output[: len(text)]
        return text

    def _receive(self, size: int, deadline: float) -> bytes:
        data = b""
        while len(data) < size:
            self._socket.settimeout(max(0.001, deadline - time.monotonic()))
            if not (more := self._socket.recv(size - len(data))):
                said = " ".join(self._complaints.decode(errors="replace").split())
                raise ConnectionError(f"its shell ended{f': {said}' if said else ''}")
            data += more
        return data

    def execute(self, argv: Sequence[str], stdin: bytes, limit: float) -> tuple[int, bytes, bytes]:
        if any("\0" in word for word in argv):
            raise ValueError("embedded null byte")
        mark = f"x{secrets.token_hex(12)}"
        line = f"answer {mark} {len(stdin)} {shlex.join(argv)}\n"
        self._complaints = b""
        self.send(line.encode(errors="surrogateescape") + stdin, limit)
        reply = self.read_through(f"{mark}\n".encode(), limit)
        status, out, err, _ = reply.split(mark.encode())
        return int(status), out, err

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._stream.close()
        self._socket.close()
