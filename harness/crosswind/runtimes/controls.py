"""What can be done to a host as a machine. A runtime overrides the parts that it can do."""

from crosswind.model.errors import Unavailable


class Controls:
    def __init__(self, name: str) -> None:
        self._name = name

    def _cannot(self, action: str, able: str = "namespace") -> Unavailable:
        return Unavailable(f"{self._name}: its runtime cannot {action}; use the {able} runtime")

    def link_is_up(self) -> bool:
        raise self._cannot("inspect its interface")

    def set_link(self, *, up: bool) -> None:
        """While the link is down the host has no address but loopback."""
        raise self._cannot("take its interface down")

    def renumber(self, address: str) -> None:
        """A dual-stack host takes the address's twin too."""
        raise self._cannot("change its address")

    def add_interface(self, name: str, address: str) -> None:
        """A further interface that leads nowhere. `address` is IPv4 or IPv6, with a prefix."""
        raise self._cannot("add an interface")

    def is_powered(self) -> bool:
        raise self._cannot("inspect its power")

    def set_power(self, *, on: bool) -> None:
        """Off, every process ends without a word to any peer. Files are kept."""
        raise self._cannot("cut its power")

    def is_paused(self) -> bool:
        raise self._cannot("pause it", "vm")

    def set_paused(self, *, paused: bool) -> None:
        """Paused, nothing on the host runs, and its kernel answers no packet."""
        raise self._cannot("pause it", "vm")

    def disk_is_full(self) -> bool:
        raise self._cannot("inspect its disk")

    def set_disk(self, *, full: bool) -> None:
        """The disk that holds HTCondor's logs, spool and execute folders."""
        raise self._cannot("fill its disk")
