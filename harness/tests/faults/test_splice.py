import asyncio
import socket

import pytest

from crosswind.fabric.agent.splice import splice


@pytest.mark.parametrize("deaf", ["near", "far"])
def test_side_that_refuses_a_write_is_heard_as_reset(deaf):
    pairs = {side: socket.socketpair() for side in ("near", "far")}
    heard = {side: [] for side in pairs}
    for side, (ours, theirs) in pairs.items():
        ours.setblocking(False)
        if side == deaf:
            theirs.shutdown(socket.SHUT_RD)
        else:
            theirs.sendall(b"x")

    asyncio.run(
        splice(pairs["near"][0], pairs["far"][0], b"", heard["near"].append, heard["far"].append)
    )

    for _, theirs in pairs.values():
        theirs.close()
    assert heard == {side: [None] if side == deaf else [b"x"] for side in pairs}
