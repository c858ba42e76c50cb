"""What a runtime supplies to the contract test: a host, and programs that can run on it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from crosswind.builds.build import Build
from crosswind.builds.sources.parsing import parse_source
from crosswind.fabric.fabric import Fabric
from crosswind.model.placement import Placement
from crosswind.model.platforms import LINUX_X86_64, Platform, RuntimeName
from crosswind.runtimes.host import Host
from crosswind.runtimes.network import Network
from crosswind.system.cache import Cache

_LISTEN = (
    "use IO::Socket::INET; "
    "my $s = IO::Socket::INET->new(LocalPort => shift, Listen => 5, ReuseAddr => 1) or die $!; "
    "while (my $caller = $s->accept) { 1 while <$caller> }"
)


@dataclass(frozen=True)
class Programs:
    """Each is the start of an argv. The defaults need only Debian's essential packages."""

    #: Prints each further argument on a line.
    echo: tuple[str, ...] = ("printf", "%s\\n")
    #: Prints "out" to one stream and "err" to the other, and exits with its argument.
    complain: tuple[str, ...] = ("sh", "-c", 'echo out; echo err >&2; exit "$0"')
    #: Prints the environment variable that its argument names.
    getenv: tuple[str, ...] = ("printenv",)
    pwd: tuple[str, ...] = ("pwd",)
    #: Takes seconds.
    sleep: tuple[str, ...] = ("sleep",)
    #: Keeps a processor busy until it is killed.
    spin: tuple[str, ...] = ("sha256sum", "/dev/zero")
    #: Accepts TCP connections on the port that is its argument.
    listen: tuple[str, ...] = ("perl", "-e", _LISTEN)


@dataclass(frozen=True)
class Subject:
    host: Host
    #: Where the host itself can be dialled, and a name that it resolves to that address.
    address: str
    name: str
    programs: Programs = field(default_factory=Programs)


def placement(
    name: str, runtime: RuntimeName = "namespace", platform: Platform = LINUX_X86_64
) -> Placement:
    return Placement(name, name, "home", ("execute",), platform, runtime, "candidate", {}, True)


def debian(platform: Platform = LINUX_X86_64) -> Build:
    return parse_source("debian:trixie").prepare(platform, Cache(), print)


@contextmanager
def subject_on(network: Network, where: Placement, build: Build) -> Iterator[Subject]:
    """One host on a fabric of its own."""
    with closing(network):
        fabric = Fabric(network)
        with closing(network.add_host(where, build)) as host:
            fabric.dns.publish({where.fqdn: host.address})
            yield Subject(host, host.address, where.fqdn)
