"""A bash in a container, kept open, because the engine takes 100 ms or more for each `exec`."""

import contextlib
import secrets
import shlex
import socket
import struct
import time
from collections.abc import Sequence
from typing import Any

from crosswind.runtimes.posix import PATH

#: A tmpfs of the container's, for the streams of the commands that are running.
SPOOL = "/run/crosswind"
#: What such a shell is called in a list of processes.
NAME = "crosswind-shell"
#: Reads its commands from standard input, and ends with it. If nobody sends a first line, as
#: when a run is killed before it has attached, it gives up.
ARGV = ("bash", "-c", f"read -r -t 300 && exec -a {NAME} bash -s")

_FRAME = struct.Struct(">BxxxL")
_STDERR = 2

#: Up to this many bytes, bash's own commands read a file for less than a process would cost.
SMALL = 16384
#: The statuses of `show` and `names` for a path that is not there, or that they leave to others.
MISSING, UNUSUAL = 44, 45

# Some engines allow 2^30 descriptors, and daemons close each one in turn. A command's streams go
# to files, so that a process that it leaves behind cannot write into the answer to the next.
# Bash reads its input a byte at a time, so whatever is asked often is a function.
_PRELUDE = rf"""
[ "$(ulimit -Hn)" -le 524288 ] || ulimit -n 524288
ulimit -Sn 1024
umask 022
PATH={PATH} LC_ALL=C spent=()
shopt -s nullglob dotglob
emit() {{
    local text=
    if IFS= read -r -d '' -n {SMALL} text || [[ $text = *[$'\1\177']* ]]
    then tail -c "+$(($2 + 1))" -- "$1"
    else printf %s "${{text:$2}}"; fi
}} <"$1"
show() {{
    [ -e "$1" ] || return {MISSING}
    [ -f "$1" ] && emit "$@" || return {UNUSUAL}
}}
names() {{
    [ -d "$1" ] || return {MISSING}
    local all=("$1"/*)
    printf '%s/' "${{all[@]##*/}}"
}}
script() (eval "shift; $1")
ask() {{
    "${{@:2}}" </dev/null 2>/dev/null
    echo "$1$1$?$1"
}}
answer() {{
    local mark=$1 size=$2 at={SPOOL}/$1 input=/dev/null status each
    shift 2
    if [ "$size" != 0 ]; then input=$at.in; head -c "$size" >"$input"; fi
    "$@" <"$input" >"$at.out" 2>"$at.err"
    status=$?
    for each in "$at.out" "$at.err"; do
        [ ! -s "$each" ] || {{ emit "$each" 0; : >"$each"; }}
        printf %s "$mark"
    done
    spent+=("$at".*)
    if [ "$size" != 0 ] || ((${{#spent[@]}} > 100)); then rm -f "${{spent[@]}}"; spent=(); fi
    echo "$status$mark"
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
        return self._call("answer", [str(len(stdin)), *argv], stdin, limit)

    def ask(self, argv: Sequence[str], limit: float) -> tuple[int, bytes]:
        """Status and output of a function of the prelude, which leaves no process behind."""
        return self._call("ask", argv, b"", limit)[:2]

    def _call(
        self, function: str, words: Sequence[str], stdin: bytes, limit: float
    ) -> tuple[int, bytes, bytes]:
        if any("\0" in word for word in words):
            raise ValueError("embedded null byte")
        mark = f"x{secrets.token_hex(12)}"
        line = f"{function} {mark} {shlex.join(words)}\n"
        self._complaints = b""
        self.send(line.encode(errors="surrogateescape") + stdin, limit)
        out = self.read_through(mark.encode(), limit)[: -len(mark)]
        err = self.read_through(mark.encode(), limit)[: -len(mark)]
        status = self.read_through(b"\n", limit)[: -len(mark) - 1]
        return int(status), out, err

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._stream.close()
        self._socket.close()
