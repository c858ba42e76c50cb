"""The ends of a connection: reading one from a message, and telling which host it is."""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[0-9a-f]*:[0-9a-f:.]*:[0-9a-f.]*|[^:?]*)(?::(\d{1,5}))?")
_NUMERIC = re.compile(r"[\d.]+|.*:.*")


class End(NamedTuple):
    name: str = ""
    address: str = ""
    port: str = ""
    #: Its name behind a shared port.
    socket: str = ""
    #: The CCB broker through which it is reached.
    broker: str = ""


@functools.lru_cache(4096)
def parse_end(text: str) -> End:
    """From such as `cm.example.org:9618` or `startd slot1@ep <192.0.2.1:9618?sock=startd_1>`."""
    before, bracket, inside = text.rstrip(">)").partition("<")
    word = (before.rstrip("( ").split() or [""])[-1]
    place = _HOST_AND_PORT.match(inside if bracket else word.rpartition("@")[2])
    host, port = place.groups("") if place else ("", "")
    options = dict(re.findall(r"[?&](alias|sock|CCBID)=([\w.-]+)", text))
    behind = options.get("sock", ""), options.get("CCBID", "")
    if not _NUMERIC.fullmatch(host):
        return End(host, "", port, *behind)
    named = word.rpartition("@")[2].partition(":")[0] if bracket and re.search("[@.]", word) else ""
    return End(options.get("alias", named), host, port, *behind)


class Directory:
    """Which names and addresses belong to one host."""

    def __init__(self, hosts: Iterable[str], own: dict[str, End], met: Iterable[End]) -> None:
        self._hosts = {_short(host): host for host in hosts if host}
        self._names = {end.address: end.name for end in met if end.address and end.name}
        for host, end in own.items():
            if host and not end.address.startswith("127."):
                self._hosts |= {word: host for word in (end.address, _short(end.name)) if word}

    def host(self, end: End) -> str:
        """The name under which its logs were given, or else the best that is known."""
        name = end.name or self._names.get(end.address, "")
        return self._hosts.get(end.address) or self._hosts.get(_short(name)) or name or end.address

    def describe(self, end: End) -> str:
        host = self.host(end)
        return f"{host} ({end.address})" if end.address not in ("", host) else host


def _short(name: str) -> str:
    return name if _NUMERIC.fullmatch(name) else name.partition(".")[0].lower()
