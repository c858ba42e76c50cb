"""Joins two sockets so that data, a half-close and a reset each pass from one to the other."""

import asyncio
import contextlib
import socket
import struct
from collections.abc import Callable, Iterator

#: Hears the bytes read from one side, b"" for end of file, or None for a reset. It may raise
#: `ConnectionResetError` to reset both sides instead.
Observer = Callable[[bytes | None], None]


def _ignore(data: bytes | None) -> None:
    pass


def abort(*sockets: socket.socket) -> None:
    """Closes with a reset."""
    for each in sockets:
        with contextlib.suppress(OSError):
            each.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        each.close()


async def splice(
    near: socket.socket,
    far: socket.socket,
    head: bytes = b"",
    from_near: Observer = _ignore,
    from_far: Observer = _ignore,
) -> None:
    """`head` has already been read from `near`. Closes both sockets, also when cancelled."""
    pumps = [
        asyncio.create_task(_pump(near, far, head, from_near, from_far)),
        asyncio.create_task(_pump(far, near, b"", from_far, from_near)),
    ]
    orderly = False
    try:
        with contextlib.suppress(OSError):
            await asyncio.gather(*pumps)
            orderly = True
    finally:
        for pump in pumps:
            pump.cancel()
        await asyncio.gather(*pumps, return_exceptions=True)
        if not orderly:
            abort(near, far)
        near.close()
        far.close()


@contextlib.contextmanager
def _reporting_resets(observe: Observer) -> Iterator[None]:
    """A reset shows in whichever comes first on its socket, a read or a write."""
    try:
        yield
    except OSError:
        observe(None)
        raise


async def _pump(
    source: socket.socket,
    sink: socket.socket,
    head: bytes,
    from_source: Observer,
    from_sink: Observer,
) -> None:
    loop = asyncio.get_running_loop()
    while True:
        with _reporting_resets(from_source):
            data, head = head or await loop.sock_recv(source, 65536), b""
        from_source(data)
        with _reporting_resets(from_sink):
            if not data:
                sink.shutdown(socket.SHUT_WR)
                return
            await loop.sock_sendall(sink, data)
        # A socket that is always ready would never let another connection have a turn.
        await asyncio.sleep(0)
