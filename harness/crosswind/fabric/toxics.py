"""The Toxiproxy server on the router."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from crosswind.fabric.channel import Channel
from crosswind.model.errors import HarnessError

_API_PORT = 8474


@dataclass(frozen=True)
class Toxic:
    type: str
    #: "upstream" is what the caller sends.
    stream: Literal["upstream", "downstream"] = "upstream"
    attributes: Mapping[str, int] = field(default_factory=dict)


def load_library() -> None:
    """For before a lab starts: among many labs the import can take 20 s, which outlasts leases."""
    importlib.import_module("crosswind.fabric.toxiproxy_client")


class Toxics:
    def __init__(self, channel: Channel, program: str) -> None:
        from crosswind.fabric.toxiproxy_client import Client  # noqa: PLC0415 - few tests need it

        argv = ["env", "LOG_LEVEL=error", program, "-host", "127.0.0.1", "-port", str(_API_PORT)]
        channel.call("start_service", name="Toxiproxy", argv=argv, port=_API_PORT)
        self._client = Client(channel, _API_PORT)

    def create(self, name: str, upstream: int, toxics: list[Toxic]) -> int:
        """A proxy to a loopback port. Returns the port that it listens on."""
        proxy = self._client.create(name=name, upstream=f"127.0.0.1:{upstream}")
        for toxic in toxics:
            attributes = dict(toxic.attributes)
            proxy.add_toxic(type=toxic.type, stream=toxic.stream, attributes=attributes)
            # The server ignores an attribute that it does not know.
            stored = proxy.get_toxic(f"{toxic.type}_{toxic.stream}")
            if stored is None or not attributes.items() <= stored.attributes.items():
                raise HarnessError(f"Toxiproxy did not keep {toxic}")
        return int(proxy.listen.rpartition(":")[2])

    def clear(self, name: str) -> None:
        """Takes the toxics off, and lets the proxy's open connections go on."""
        proxy = self._client.get_proxy(name)
        for toxic in proxy.toxics():
            proxy.destroy_toxic(toxic)
        if left := proxy.toxics():
            raise HarnessError(f"Toxiproxy kept {', '.join(left)} on {name}")

    def destroy(self, name: str) -> None:
        self._client.get_proxy(name).destroy()
        if self._client.get_proxy(name):
            raise HarnessError(f"Toxiproxy kept the proxy {name}")
