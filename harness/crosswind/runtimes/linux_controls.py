"""Controls for a Linux host that is Crosswind's alone, worked from inside with iproute2."""

from crosswind.runtimes.controls import Controls
from crosswind.runtimes.posix import PosixHost


def interface_setup(interface: str, address: str, gateway: str) -> list[str]:
    """`ip` commands. With a /32 address a host has no neighbour but the fabric."""
    return [
        f"address replace {address}/32 dev {interface}",
        f"link set {interface} up",
        f"route replace default via {gateway} dev {interface} onlink",
    ]


class LinuxControls(Controls):
    """Only for a host with network and PID namespaces, or a kernel, of its own."""

    def __init__(self, host: PosixHost, interface: str, gateway: str) -> None:
        super().__init__(host.name)
        self._host = host
        self._interface = interface
        self._gateway = gateway

    def _ip(self, *commands: str) -> None:
        self._host.check("sh", "-c", 'printf "%s\\n" "$@" | ip -batch -', "sh", *commands)

    def link_is_up(self) -> bool:
        return bool(self._host.check("ip", "-4", "address", "show", "dev", self._interface, "up"))

    def set_link(self, *, up: bool) -> None:
        if up:
            self._ip(*interface_setup(self._interface, self._host.address, self._gateway))
        else:
            self._ip(f"link set {self._interface} down", f"address flush dev {self._interface}")

    def renumber(self, address: str) -> None:
        self.set_link(up=False)
        self._host.address = address
        self.set_link(up=True)

    def add_interface(self, name: str, address: str) -> None:
        # Not every kernel has dummy interfaces, so this is a veth with both ends here.
        self._ip(
            f"link add {name} type veth peer name {name}-end",
            f"link set {name} addrgenmode none",
            f"link set {name}-end addrgenmode none",
            f"address add {address} dev {name}{' nodad' if ':' in address else ''}",
            f"link set {name}-end up",
            f"link set {name} up",
        )

    def is_powered(self) -> bool:
        return self.link_is_up() or any(p.pid != 1 for p in self._host.processes())

    def set_power(self, *, on: bool) -> None:
        self.set_link(up=on)
        if not on:
            # Stopping all first keeps a daemon from acting on the death of another. The sockets
            # must go too, or they would send their FIN once the link is back.
            self._kill_everything()
            self._host.check("ss", "--kill", "--tcp", "state", "connected")

    def _kill_everything(self) -> None:
        self._host.execute(["bash", "-c", "kill -STOP -1; kill -KILL -1"], b"", 30)

    def disk_is_full(self) -> bool:
        return self._host.check("stat", "-f", "-c", "%a", self._host.home).strip() == "0"

    def set_disk(self, *, full: bool) -> None:
        ballast = f"{self._host.home}/ballast"
        if full:
            self._host.run(["dd", "if=/dev/zero", f"of={ballast}", "bs=1M"])
        else:
            self._host.remove(ballast)
