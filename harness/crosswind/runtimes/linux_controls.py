"""Controls for a Linux host that is Crosswind's alone, worked from inside with iproute2."""

from crosswind.runtimes.addresses import HOST_LINK_LOCAL, ROUTER_LINK_LOCAL, family_of, only
from crosswind.runtimes.controls import Controls
from crosswind.runtimes.network import GATEWAY
from crosswind.runtimes.posix import PosixHost
from crosswind.system.guard import ON_A_HOST

#: Shell text that gives each of its arguments to `ip` as a command.
IP_BATCH = 'printf "%s\\n" "$@" | ip -batch -'
#: Stopping all first keeps a daemon from acting on the death of another. A command whose parent is
#: outside the host must end before that, since nsenter would stop itself too, and never go on.
KILL_EVERYTHING = f"""{ON_A_HOST}
for stat in /proc/[0-9]*/stat; do
    read -r line <"$stat" || continue
    case ${{line##*) }} in ?" 0 "*) [ "${{line%% *}}" = $$ ] || kill -KILL "${{line%% *}}" ;; esac
done 2>/dev/null
kill -STOP -1; kill -KILL -1"""


def interface_setup(addresses: tuple[str, ...]) -> list[str]:
    """`ip` commands. With a /32 or /128 address a host has no neighbour but the fabric."""
    commands = ["link set eth0 up"]
    for address in only("ipv4", addresses):
        commands.insert(0, f"address replace {address}/32 dev eth0")
        commands.append(f"route replace default via {GATEWAY} dev eth0 onlink")
    for address in only("ipv6", addresses):
        commands += [
            f"address replace {HOST_LINK_LOCAL}/64 dev eth0 nodad",
            f"address replace {address}/128 dev eth0 nodad",
            f"route replace ::/0 via {ROUTER_LINK_LOCAL} dev eth0",
        ]
    return commands


class LinuxControls(Controls):
    """Only for a host with network and PID namespaces, or a kernel, of its own."""

    def __init__(self, host: PosixHost) -> None:
        super().__init__(host.name)
        self._host = host

    def _ip(self, *commands: str) -> None:
        self._host.check("sh", "-c", ON_A_HOST + IP_BATCH, "sh", *commands)

    def link_is_up(self) -> bool:
        family = "-6" if family_of(self._host.address) == "ipv6" else "-4"
        return bool(self._host.check("ip", family, "address", "show", "dev", "eth0", "up"))

    def set_link(self, *, up: bool) -> None:
        if up:
            self._ip(*interface_setup(self._host.addresses))
        else:
            self._ip("link set eth0 down", "address flush dev eth0")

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
            self._kill_everything()
            # The sockets must go too, or they would send their FIN once the link is back.
            self._host.check("sh", "-c", f"{ON_A_HOST}ss --kill --tcp state connected")

    def _kill_everything(self) -> None:
        self._host.execute(["bash", "-c", KILL_EVERYTHING], b"", 30)

    def disk_is_full(self) -> bool:
        return self._host.check("stat", "-f", "-c", "%a", self._host.home).strip() == "0"

    def set_disk(self, *, full: bool) -> None:
        ballast = f"{self._host.home}/ballast"
        if full:
            self._host.run(["dd", "if=/dev/zero", f"of={ballast}", "bs=1M"])
        else:
            self._host.remove(ballast)
