"""Takes the connections that the packet filter redirects, and leads each through its faults."""

import asyncio
import contextlib
import socket
import struct
import threading
from collections.abc import Coroutine
from typing import Any

from .detour import Detour
from .packets import End, socket_family
from .splice import Observer, abort, splice
from .tap import FORGED_MARK
from .wire import CCB_REVERSE_CONNECT, OpeningReader

_SO_ORIGINAL_DST = 80


def _listener(address: str) -> socket.socket:
    listener = socket.create_server((address, 0), family=socket_family(address), backlog=1024)
    listener.setblocking(False)
    return listener


def _original_target(caller: socket.socket) -> End:
    """Where the connection was going before the packet filter redirected it."""
    if caller.family == socket.AF_INET6:
        level, layout = socket.IPPROTO_IPV6, "!2xH4x16s"
    else:
        level, layout = socket.IPPROTO_IP, "!2xH4s"
    port, packed = struct.unpack_from(layout, caller.getsockopt(level, _SO_ORIGINAL_DST, 28))
    return socket.inet_ntop(caller.family, packed), port


def _probe_while_idle(leg: socket.socket) -> None:
    """Finds out when the host at this leg has let go without a word.

    The relay answers the other host's keep-alives, so that one would wait for ever. A probe draws
    a reset, which is passed on. Silence is borne for 254 s, so that a partition breaks nothing.
    """
    leg.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    leg.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 1)
    leg.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 2)
    leg.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 127)


class Relay:
    def __init__(self) -> None:
        self._detours: dict[str, Detour] = {}
        self._ways_back: dict[int, socket.socket] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._ports: dict[str, int] = {}
        self._marks: dict[str, int] = {}

    def port_at(self, address: str) -> int:
        """Where it takes connections, on this address of the router."""
        if address not in self._ports:
            listener = _listener(address)
            self._ports[address] = listener.getsockname()[1]
            self._start(self._accept(listener))
        return self._ports[address]

    def mark_of(self, caller: str) -> int:
        """Of the onward connections that it makes for this address."""
        return self._marks.setdefault(caller, FORGED_MARK + 1 + len(self._marks))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        def keep() -> None:
            task = self._loop.create_task(work)
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

        self._loop.call_soon_threadsafe(keep)

    def open_return(self) -> int:
        """A port for a Toxiproxy proxy to forward to."""
        listener = _listener("127.0.0.1")
        port: int = listener.getsockname()[1]
        self._ways_back[port] = listener
        return port

    def add(self, name: str, way_back: int | None, **detour: Any) -> None:
        listener = self._ways_back.pop(way_back) if way_back else None
        self._detours[name] = Detour(way_back=listener, **detour)

    def passages(self, name: str) -> list[dict[str, Any]]:
        return [dict(passage) for passage in list(self._detours[name].passages)]

    def remove(self, name: str) -> None:
        async def remove() -> None:
            detour = self._detours.pop(name)
            detour.removed = True
            if detour.fatal:
                for task in detour.tasks:
                    task.cancel()
                await asyncio.gather(*detour.tasks, return_exceptions=True)
            else:
                self._tasks.update(detour.tasks)

        asyncio.run_coroutine_threadsafe(remove(), self._loop).result(timeout=30)

    async def _accept(self, listener: socket.socket) -> None:
        while True:
            with contextlib.suppress(ConnectionError):
                caller, (source, *_) = await self._loop.sock_accept(listener)
                self._start(self._serve(caller, source))

    async def _serve(self, caller: socket.socket, source: str) -> None:
        callee = socket.socket(caller.family)
        try:
            target, port = _original_target(caller)
            detours = [d for d in list(self._detours.values()) if d.covers(source, target, port)]
            # The packet filter turns this mark back into the caller's address.
            callee.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, self.mark_of(source))
            callee.setblocking(False)
            for each in (caller, callee):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                _probe_while_idle(each)
            await self._loop.sock_connect(callee, (target, port))

            command, head, reverse = None, b"", False
            if any(detour.commands for detour in detours):
                command, head = await self._read_opening(caller, callee)
            if command == CCB_REVERSE_CONNECT and any(detour.reverse for detour in detours):
                await self._loop.sock_sendall(callee, head)
                caller, callee, reverse = callee, caller, True
                command, head = await self._read_opening(caller, callee)

            observe: Observer = lambda _: None  # noqa: E731
            for detour in detours:
                if (reverse or not detour.reverse) and detour.takes(command):
                    caller, observe = await detour.lead(caller, head, observe)
                    head = b""
        except OSError:
            abort(caller, callee)
        else:
            await splice(caller, callee, head, observe)

    async def _read_opening(
        self, caller: socket.socket, callee: socket.socket
    ) -> tuple[int | None, bytes]:
        """Holds the caller's bytes until they name a command, or plainly never will."""
        reader, head = OpeningReader(), b""
        while await self._first_readable(caller, callee) is caller:
            data = caller.recv(65536)
            head += data
            if opening := reader.feed(data):
                return opening.command, head
            if not data:
                break
        return None, head

    async def _first_readable(self, *sockets: socket.socket) -> socket.socket:
        ready: asyncio.Future[socket.socket] = self._loop.create_future()

        def wake(readable: socket.socket) -> None:
            if not ready.done():
                ready.set_result(readable)

        for each in sockets:
            self._loop.add_reader(each, wake, each)
        try:
            return await ready
        finally:
            for each in sockets:
                self._loop.remove_reader(each)

    def delay_datagrams(self, address: str, port: int, seconds: float) -> int:
        """A UDP port that passes each request on to `port` late, and its answer back."""
        front = socket.socket(socket_family(address), socket.SOCK_DGRAM)
        front.bind((address, 0))
        front.setblocking(False)

        async def answer(request: bytes, asker: tuple[str, int]) -> None:
            await asyncio.sleep(seconds)
            with socket.socket(front.family, socket.SOCK_DGRAM) as back:
                back.setblocking(False)
                with contextlib.suppress(OSError):
                    back.sendto(request, (address, port))
                    reply = await asyncio.wait_for(self._loop.sock_recv(back, 4096), 5)
                    front.sendto(reply, asker)

        async def listen() -> None:
            while True:
                self._start(answer(*await self._loop.sock_recvfrom(front, 4096)))

        self._start(listen())
        return int(front.getsockname()[1])
