"""What the wire tap has seen."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from crosswind.fabric.commands import command_name
from crosswind.runtimes.addresses import Family


@dataclass(frozen=True, repr=False)
class Connection:
    """A TCP connection or an attempt at one, or one UDP datagram. Times are epoch seconds."""

    number: int
    protocol: str
    #: Host names, or an address that is no host's. `source` sent the first packet.
    source: str
    source_port: int
    target: str
    port: int
    opened: float
    established: bool = False
    #: The first command on the connection. Later ones are encrypted.
    command: int | None = None
    #: The daemon's socket behind shared port.
    endpoint: str = ""
    #: Whether an existing security session was used.
    resumed: bool = False
    #: Whether CCB had `source` connect so that `target` could send the command.
    reverse: bool = False
    #: Bytes from and to `source`.
    sent: int = 0
    received: int = 0
    last_data: float | None = None
    #: The first FIN or reset that `source` sent or was sent.
    ended: float | None = None
    reset: bool = False
    caller_ended: bool = False
    family: Family = "ipv4"

    @property
    def name(self) -> str:
        return f"{self.protocol} connection" if self.command is None else command_name(self.command)

    @property
    def is_open(self) -> bool:
        return self.established and self.ended is None

    def dated(self, date_of: Callable[[float], float]) -> "Connection":
        """With its times on another clock than the router's."""
        last_data, ended = (each and date_of(each) for each in (self.last_data, self.ended))
        return replace(self, opened=date_of(self.opened), last_data=last_data, ended=ended)

    def __repr__(self) -> str:
        state = "open" if self.established else "unanswered"
        if self.ended is not None:
            state = "reset" if self.reset else "closed" if self.protocol == "tcp" else "udp"
        over = " over IPv6" if self.family == "ipv6" else ""
        return f"{self.name} {self.source} -> {self.target}:{self.port}{over} ({state})"
