"""Lays a veth from the router to a host, though neither can name the other's network.

The host calls a Unix socket of the router's, and the call tells the router which network it came
from. Where that fails, as for an image without `logger`, a third container lays the veth. That is
the last resort because a container costs the engine as much as a host does.
"""

import json
import shlex
import threading
from collections.abc import Sequence

from crosswind.model.errors import HarnessError
from crosswind.runtimes.container.box import Box
from crosswind.runtimes.container.shell import Shell
from crosswind.runtimes.linux_controls import IP_BATCH
from crosswind.system.containers.engine import Engine
from crosswind.system.containers.running import finished_container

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
    try:
        network = network_of(interface)
    except OSError:
        print("null", flush=True)
        continue
    done = subprocess.run(
        ["ip", "-batch", "-"], input=batch.format(network=f"/proc/self/fd/{{network}}"),
        pass_fds=[network], capture_output=True, text=True,
    )
    os.close(network)
    print(json.dumps([done.returncode, done.stderr]), flush=True)
"""


class Cables:
    def __init__(self, engine: Engine, router: Box, image: str) -> None:
        """`router` has `VOLUME`, and was started from `image`."""
        self._engine = engine
        self._router = router
        self._image = image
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
                answer = self._by_call(host, interface, batch)
        except OSError as error:
            raise HarnessError(f"wiring {host.name} to the router failed: {error}") from None
        status, said = answer or self._by_container(host, batch)
        if status != 0:
            raise HarnessError(f"wiring {host.name} to the router failed: {' '.join(said.split())}")

    def _by_call(self, host: Box, interface: str, batch: str) -> tuple[int, str] | None:
        if self._switchboard is None:
            shell = self._router.open_shell()
            shell.send(f"exec python3 -S -c {shlex.quote(_SWITCHBOARD)}\n".encode())
            shell.read_through(b"\n", _DEADLINE)
            self._switchboard = shell
        host.execute(["logger", "--tcp", "--socket", _SOCKET, interface], b"", _DEADLINE)
        self._switchboard.send(f"{json.dumps([interface, batch])}\n".encode())
        answer = json.loads(self._switchboard.read_through(b"\n", _DEADLINE))
        return (answer[0], answer[1]) if answer else None

    def _by_container(self, host: Box, batch: str) -> tuple[int, str]:
        """It stands in the router's network and among the host's processes, where 1 is the host."""
        with finished_container(
            self._engine,
            f"{host.name}-cable",
            self._image,
            ["sh", "-c", IP_BATCH, "sh", batch.format(network=1)],
            _DEADLINE,
            network_mode=f"container:{self._router.id}",
            pid_mode=f"container:{host.id}",
            cap_add=["NET_ADMIN"],
        ) as done:
            return done.status, done.last_words()
