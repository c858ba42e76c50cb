"""One fault's claim on a link: which connections it takes, and what became of each."""

import asyncio
import socket
from dataclasses import dataclass, field
from typing import Any

from .splice import Observer, splice
from .wire import PayloadWatcher

#: Linux's TCP_ESTABLISHED and TCP_CLOSE_WAIT.
_OPEN_STATES = (1, 8)


@dataclass
class Detour:
    #: The addresses of the caller, and of the callee.
    sources: list[str]
    targets: list[str]
    #: The first and last port.
    ports: list[int]
    #: Empty for every connection.
    commands: list[int]
    #: Which of the matching connections to take, counted from 1.
    first: int
    last: int | None
    #: Whether the caller is a daemon behind CCB, which connects in order to be commanded.
    reverse: bool
    #: Toxiproxy's listener, and ours to which it forwards. None to lose the reply instead.
    proxy: int | None
    way_back: socket.socket | None
    #: Whether its connections are reset when it is removed.
    fatal: bool

    seen: int = 0
    removed: bool = False
    passages: list[dict[str, Any]] = field(default_factory=list)
    tasks: set[asyncio.Task[None]] = field(default_factory=set)
    _pairing: asyncio.Lock = field(default_factory=asyncio.Lock)

    def covers(self, source: str, target: str, port: int) -> bool:
        on_link = source in self.sources and target in self.targets
        return on_link and self.ports[0] <= port <= self.ports[1]

    def takes(self, command: int | None) -> bool:
        if self.removed or (self.commands and command not in self.commands):
            return False
        self.seen += 1
        return self.first <= self.seen <= (self.last or self.seen)

    async def lead(
        self, caller: socket.socket, head: bytes, earlier: Observer
    ) -> tuple[socket.socket, Observer]:
        """Leads a connection through this fault. `earlier` also hears what `caller` yields.

        Returns the socket at which it comes out, and an observer for what is read there.
        """
        passage: dict[str, Any] = {"entered": 0, "left": 0, "replied": 0, "broken": False}

        def counter(key: str, *, on_fault_side: bool) -> Observer:
            def observe(data: bytes | None) -> None:
                passage[key] += len(data or b"")
                # Broken by the fault, and not by a caller that had given up already.
                if not data and "ended" not in passage:
                    passage.update(ended=True, broken=on_fault_side, awaited=_is_open(way_out))

            return observe

        count_entering = counter("entered", on_fault_side=False)

        def entering(data: bytes | None) -> None:
            earlier(data)
            count_entering(data)

        from_caller: Observer = entering
        if self.proxy is None:
            entrance, way_out = socket.socketpair()
            entrance.setblocking(False)
            way_out.setblocking(False)
            from_caller, returning = _lose_reply(passage, entering)
        else:
            entrance, way_out = await self._through_toxiproxy(self.proxy)
            returning = counter("replied", on_fault_side=True)
        self.passages.append(passage)
        task = asyncio.create_task(splice(caller, entrance, head, from_caller, returning))
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

        def leaving(data: bytes | None) -> None:
            passage["left"] += len(data or b"")
            # A socket pair cannot carry a reset, so a lost reply's is renewed here.
            if not data and passage["broken"] and self.proxy is None:
                raise ConnectionResetError

        return way_out, leaving

    async def _through_toxiproxy(self, proxy: int) -> tuple[socket.socket, socket.socket]:
        """Toxiproxy dials back to us, so one proxy serves any port and hides no address."""
        assert self.way_back
        loop = asyncio.get_running_loop()
        entrance = socket.socket()
        entrance.setblocking(False)
        # One at a time, so that the next connection back is this one.
        async with self._pairing, asyncio.timeout(30):
            await loop.sock_connect(entrance, ("127.0.0.1", proxy))
            way_out, _ = await loop.sock_accept(self.way_back)
        for each in (entrance, way_out):
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return entrance, way_out


def _is_open(connection: socket.socket) -> bool:
    """Whether this end has neither closed nor shut down. The other end may have."""
    try:
        return connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] in _OPEN_STATES
    except OSError:
        return False


def _lose_reply(passage: dict[str, Any], count: Observer) -> tuple[Observer, Observer]:
    """Toxiproxy cannot tell a handshake from a reply, so this fault is the relay's own."""
    request = PayloadWatcher()

    def entering(data: bytes | None) -> None:
        count(data)
        request.feed(data or b"")

    def returning(data: bytes | None) -> None:
        if request.delivered:
            passage["broken"] = True
            raise ConnectionResetError

    return entering, returning
