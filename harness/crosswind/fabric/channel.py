"""Calls the agent on the router."""

import itertools
import json
import socket
import threading
from pathlib import Path
from typing import Any

from crosswind.model.errors import HarnessError

AGENT = Path(__file__).with_name("agent")
_DEADLINE = 60


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        connection.settimeout(_DEADLINE)
        self._connection = connection
        self._buffer = bytearray()
        self._ids = itertools.count()
        self._lock = threading.Lock()
        self._lost = ""

    def call(self, operation: str, /, **arguments: Any) -> Any:
        """`operation` is a method of the agent's `Operations`."""
        with self._lock:
            if self._lost:
                raise HarnessError(self._lost)
            request = {"id": next(self._ids), "call": operation, "with": arguments}
            try:
                self._connection.sendall(json.dumps(request).encode() + b"\n")
                # A call that Ctrl-C cut short leaves its reply behind.
                while (reply := self._next_reply())["id"] != request["id"]:
                    pass
            except OSError as error:
                self._lost = f"the router did not answer {operation}: {error}"
                raise HarnessError(self._lost) from None
        if "error" in reply:
            raise HarnessError(f"on the router: {reply['error']}")
        return reply["value"]

    def run(self, *argv: str, stdin: str = "") -> str:
        return str(self.call("run", argv=argv, stdin=stdin))

    def _next_reply(self) -> Any:
        while b"\n" not in self._buffer:
            if not (data := self._connection.recv(1 << 20)):
                raise ConnectionError("it is gone")
            self._buffer += data
        line, _, self._buffer = self._buffer.partition(b"\n")
        return json.loads(line)
