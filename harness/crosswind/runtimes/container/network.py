"""The container runtime: hosts and a router that are containers, worked through the Docker API.

No container joins a network of the engine's. Each host has one veth, whose other end is in the
router, as in the namespace runtime. So nothing leads out of a lab, the machine's firewall never
sees its packets, and any number of labs can use the same addresses.
"""

import shutil
import socket
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from crosswind.builds.build import Build, Progress
from crosswind.builds.install import images as image_store
from crosswind.builds.install.images import Images
from crosswind.model.errors import HarnessError, Unavailable
from crosswind.model.placement import Placement
from crosswind.runtimes.container import shell as container_shell
from crosswind.runtimes.container.box import Box
from crosswind.runtimes.container.cables import VOLUME, Cables
from crosswind.runtimes.container.shell import Shell
from crosswind.runtimes.host import DEADLINE, Host, Process
from crosswind.runtimes.linux_controls import IP_BATCH, LinuxControls
from crosswind.runtimes.linux_host import LinuxHost, personality
from crosswind.runtimes.network import WITH_IPV6, Network
from crosswind.system import programs
from crosswind.system.cache import Cache
from crosswind.system.containers.engine import Engine

_DEADLINE = 120

_ROUTER_SETUP = f"""
mkdir /agent
tar -x --no-same-owner -C /agent
{IP_BATCH}
"""


def check_containers() -> str:
    """Names the engine. Raises `Unavailable`, with the remedy, where this runtime cannot work."""
    with closing(Engine()) as engine:
        if engine.kind != "linux/amd64":
            raise Unavailable(
                f"{engine.description} runs {engine.kind} containers; "
                "set DOCKER_HOST to an engine for linux/amd64"
            )
        return engine.description


class _ContainerControls(LinuxControls):
    def __init__(self, host: "ContainerHost") -> None:
        super().__init__(host)
        self._box = host.box

    def _kill_everything(self) -> None:
        self._box.kill_everything()


class ContainerHost(LinuxHost):
    def __init__(
        self, engine: Engine, placement: Placement, image: str, address: str, **options: Any
    ) -> None:
        self.name = placement.name
        self.address, self.stack = address, placement.network
        self._engine = engine
        self._personality = personality(placement.platform)
        self.box = Box(
            engine,
            self.name,
            image,
            self._personality,
            cap_add=["NET_ADMIN"],
            tmpfs={self.home: "size=512m,mode=755,exec"},
            **options,
        )
        self.controls = _ContainerControls(self)

    def execute(self, argv: Sequence[str], stdin: bytes, limit: float) -> tuple[int, bytes, bytes]:
        return self.box.execute(argv, stdin, limit)

    def _script(self, script: str, *arguments: str, stdin: bytes = b"") -> bytes:
        """In a subshell, which spares starting timeout, env and another bash."""
        answer = self.box.execute(["script", script, *arguments], stdin, DEADLINE)
        return self._output(*answer, *arguments[:1])

    def _file_script(self, script: str, path: str, *arguments: str, stdin: bytes = b"") -> bytes:
        """With a deadline, since what the shell left to this may be a pipe or a device."""
        return super()._script(script, path, *arguments, stdin=stdin)

    def read(self, path: str, offset: int = 0) -> bytes:
        status, data = self.box.ask("show", path, str(offset))
        if status == container_shell.UNUSUAL:
            return super().read(path, offset)
        return self._output(status, data, b"", path)

    def list_folder(self, path: str) -> list[str]:
        names = self._output(*self.box.ask("names", path), b"", path)
        return sorted(filter(None, names.decode(errors="replace").split("/")))

    def processes(self) -> list[Process]:
        return [each for each in super().processes() if each.name != container_shell.NAME]

    def local_root(self) -> str:
        return self.box.local_root()

    def shell_command(self) -> list[str]:
        if docker := shutil.which("docker"):
            client = [docker, "--host", self._engine.address]
        elif podman := shutil.which("podman"):
            client = [podman, "--url", self._engine.address]
        else:
            raise Unavailable("a shell in a container needs the docker or podman command")
        # Both refuse to give a terminal to a caller that has none.
        choose = 'c=$1 o=$2 a=$3; shift 3; [ -t 0 ] && t=t; exec "$c" "$o" "$a" exec -i$t "$@"'
        return ["sh", "-c", f"t=; {choose}", "sh", *client, self.box.id, *self._personality]

    def close(self) -> None:
        self.box.close()


class ContainerNetwork(Network):
    toxiproxy = image_store.TOXIPROXY

    def __init__(self, cache: Cache, progress: Progress) -> None:
        super().__init__()
        self._engine = Engine()
        self._images = Images(self._engine, cache, progress)
        self._router_image = self._images.router()
        self._router: Box | None = None
        self._cables: Cables | None = None
        self._channel: socket.socket | None = None

    def start_router(self, agent: Path) -> socket.socket:
        self._router = Box(
            self._engine,
            "router",
            self._router_image,
            cap_add=["NET_ADMIN", "NET_RAW"],
            sysctls=self.router_sysctls(),
            mounts=[VOLUME],
        )
        self._cables = Cables(self._router)
        packed = programs.run(["tar", "--create", "--dereference", agent.name], cwd=agent.parent)
        self._router.set_up(_ROUTER_SETUP, *self.router_addressing(), stdin=packed.stdout)
        shell = self._router.first
        shell.send(f"cd /agent && exec python3 -S -m {agent.name}\n".encode())
        self._channel, far_end = socket.socketpair()
        threading.Thread(target=_relay, args=[far_end, shell], daemon=True).start()
        return self._channel

    def router_root(self) -> str:
        if self._router is None:
            raise HarnessError("the router has not been started")
        return self._router.local_root()

    def add_host(self, placement: Placement, build: Build) -> Host:
        if self._cables is None:
            raise HarnessError("the router has not been started")
        interface, address = self.allocate(stack := placement.network)
        image = self._images.of_build(build)
        options = {**self._cables.host_options, "sysctls": {} if stack == "ipv4" else WITH_IPV6}
        host = ContainerHost(self._engine, placement, image, address, **options)
        try:
            self._cables.lay(host.box, interface, self.route_commands(interface, address, stack))
            host.settle()
        except BaseException:
            host.close()
            raise
        return host

    def close(self) -> None:
        with closing(self._engine):
            if self._channel:
                self._channel.close()
            if self._router:
                self._router.close()


def _relay(caller: socket.socket, agent: Shell) -> None:
    """Takes the engine's framing off the agent's answers. Either side's end closes `caller`."""
    with caller, caller.makefile("rb") as requests, suppress(OSError):
        for request in requests:
            agent.send(request)
            caller.sendall(agent.read_through(b"\n", _DEADLINE))
