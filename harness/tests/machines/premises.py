"""A site of a test's own: an office where Crosswind runs, a router, and a machine behind it.

office 192.0.2.2 ── router ── 198.51.100.2 machine
       spare ──────────────── spare
"""

import ctypes
import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from crosswind.builds.toxiproxy import prepare_toxiproxy
from crosswind.fabric.fabric import Fabric
from crosswind.model.site import Machine
from crosswind.runtimes.namespace.enclosure import Enclosure
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.system.cache import Cache
from crosswind.waiting.waits import eventually

from .sshd import configure_sshd

ADDRESS = "198.51.100.2"

_IDLE = ["sh", "-c", "ip link set lo up; echo 1 >/proc/sys/net/ipv4/ip_forward; echo; exec cat"]
# The listener has the name and the port of an HTCondor that the site had installed.
_MACHINE = """
mount -t proc proc /proc
mount -t tmpfs tmp /var/tmp
mount -t tmpfs -o mode=755 run /run
mkdir /run/sshd
ip link set lo up
(exec -a condor_master perl -MIO::Socket -e '
    $s = IO::Socket::INET->new(LocalPort => 9618, Listen => 1); sleep') &
"$@" -D &
echo
exec env --ignore-signal=CHLD cat
"""
_SURVEY = """
ip -br link; ip -br -4 address; ip -4 route show table all; ip rule; nft list ruleset
ss -Hltu; ss -Hlx; cat /etc/resolv.conf /etc/hosts /proc/mounts; hostname; find /var/tmp
for process in /proc/[0-9]*; do [ $process = /proc/$$ ] || cat $process/comm 2>/dev/null; done
"""


def join_network(namespace_file: str) -> None:
    """Moves the calling thread, and what it starts from now on, to that network namespace."""
    with Path(namespace_file).open() as namespace:
        assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0


class Premises:
    def __init__(self, folder: Path, undo: ExitStack) -> None:
        sshd, self.account = configure_sshd(folder)
        self.folder = folder
        self.office = undo.enter_context(closing(Enclosure("the office", [], _IDLE)))
        self.router = undo.enter_context(closing(Enclosure("the site's router", [], _IDLE)))
        boot = ["bash", "-ec", _MACHINE, "bash", *sshd]
        self.box = undo.enter_context(closing(Enclosure("the machine", ["mount", "uts"], boot)))
        for end, side, net in ((self.office, "left", "192.0.2"), (self.box, "right", "198.51.100")):
            cable = f"link add {side} type veth peer name wan netns {end.pid}"
            self.router.ip([cable, f"address add {net}.1/24 dev {side}", f"link set {side} up"])
            route = f"route add default via {net}.1"
            end.ip([f"address add {net}.2/24 dev wan", "link set wan up", route])
        spare = f"link add spare type veth peer name spare netns {self.box.pid}"
        self.office.ip([spare, "link set spare up"])
        self.box.ip(["link set spare up"])
        eventually(lambda: all(port in self.there("ss -Hltn") for port in (":22", ":9618")), True)
        eventually(lambda: "DOWN" in self.there("ip -br link"), False)

    def machine(self, **changes: object) -> Machine:
        usual = {"platform": "linux-x86_64", "address": ADDRESS, "wait_seconds": 0}
        way_in = {} if "link" in changes else {"tunnel": "ssh"}
        return Machine(**{**dict(self.account), **usual, **way_in, **changes})

    def site_file(self, *lines: str) -> Path:
        path = self.folder / "site.toml"
        path.write_text(
            f'schema = 1\n[machines.box]\nplatform = "linux-x86_64"\naddress = "{ADDRESS}"\n'
            f'user = "root"\nkey = "user"\nhost_key = "{self.account.host_key}"\n'
            + "\n".join(lines)
        )
        return path

    def there(self, script: str) -> str:
        """Runs on the machine, without SSH."""
        argv = [*self.box.enter("net", "mount", "uts", "pid"), "sh", "-c", script]
        return subprocess.run(argv, capture_output=True, text=True, check=False).stdout

    def survey(self) -> list[str]:
        """All that a lab might leave changed."""
        return sorted(self.there(_SURVEY).splitlines())

    @contextmanager
    def in_office(self) -> Iterator[None]:
        """Inside, the test's own connections start from the office."""
        back = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        join_network(f"/proc/{self.office.pid}/ns/net")
        try:
            yield
        finally:
            join_network(f"/proc/self/fd/{back}")
            os.close(back)


@contextmanager
def open_premises(folder: Path) -> Iterator[Premises]:
    with ExitStack() as undo:
        yield Premises(folder, undo)


@contextmanager
def open_fabric() -> Iterator[tuple[NamespaceNetwork, Fabric]]:
    with closing(NamespaceNetwork(prepare_toxiproxy(Cache(), print))) as network:
        yield network, Fabric(network)
