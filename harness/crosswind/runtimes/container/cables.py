"""Lays a veth from the router to a host, though neither can name the other's network.

The host calls a Unix socket of the router's, and the call tells the router which network it came
from. A third container could lay the veth, but would cost the engine as much as a host does.
"""

import json
import shlex
import threading
from collections.abc import Sequence

from crosswind.model.errors import HarnessError
from crosswind.runtimes.container.box import Box
from crosswind.runtimes.container.shell import Shell

_FOLDER = "/run/crosswind-cables"
#: For the router. It has no name, so the engine removes it with the lab's last container.
VOLUME = {"Type": "volume", "Target": _FOLDER}

_DEADLINE = 120
_SOCKET = f"{_FOLDER}/socket"

# Runs on the router, and acts only on lines from Crosswind. The kernel makes an accepted socket
# in the caller's network, and SIOCGSKNS opens a socket's network.
_SWITCHBOARD = f"""
import fcntl, json, os, socket, subprocess, sys
SIOCGSKNS = 0x894C
server = socket.socket(socket.AF_UNIX)
server.bind({_SOCKET!r})
server.listen()
server.setblocking(False)
print(flush=True)

def network_of(interface):
    while True:
        with server.accept()[0] as call:
            if call.recv(1000, socket.MSG_DONTWAIT).strip(b"\\0\\n").endswith(interface.encode()):
                return fcntl.ioctl(call, SIOCGSKNS)

for line in sys.stdin:
    interface, batch = json.loads(line)
    network = network_of(interface)
    done = subprocess.run(
        ["ip", "-batch", "-"], input=batch.format(network=f"/proc/self/fd/{{network}}"),
        pass_fds=[network], capture_output=True, text=True,
    )
    os.close(network)
    print(json.dumps([done.returncode, done.stderr]), flush=True)
"""


class Cables:
    def __init__(self, router: Box) -> None:
        """`router` has `VOLUME`."""
        self._router = router
        self._lock = threading.Lock()
        self._switchboard: Shell | None = None
        #: What a host's container is started with.
        self.host_options = {"volumes_from": [f"{router.id}:ro"]}

    def lay(self, host: Box, interface: str, commands: Sequence[str]) -> None:
        """From `interface` on the router to eth0. `commands` are for the router's `ip`, after."""
        cable = f"link add {interface} type veth peer name eth0 netns {{network}}"
        batch = "\n".join([cable, *commands, ""])
        try:
            with self._lock:
                status, said = self._by_call(host, interface, batch)
        except OSError as error:
            raise HarnessError(f"wiring {host.name} to the router failed: {error}") from None
        if status != 0:
            raise HarnessError(f"wiring {host.name} to the router failed: {' '.join(said.split())}")

    def _by_call(self, host: Box, interface: str, batch: str) -> tuple[int, str]:
        if self._switchboard is None:
            shell = self._router.open_shell()
            shell.send(f"exec python3 -S -c {shlex.quote(_SWITCHBOARD)}\n".encode())
            shell.read_through(b"\n", _DEADLINE)
            self._switchboard = shell
        host.set_up('logger --tcp --socket "$1" "$2"', _SOCKET, interface)
        self._switchboard.send(f"{json.dumps([interface, batch])}\n".encode())
        status, said = json.loads(self._switchboard.read_through(b"\n", _DEADLINE))
        return status, said
