"""The Toxiproxy server on the router, and the only module that knows toxiproxy-python.

That library calls `requests` directly, at an address kept in class attributes, with no time-out
and through any HTTP_PROXY. So for the length of a call it is given a stand-in for `requests`
that goes through the agent instead.
"""

import importlib
import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

from crosswind.fabric.channel import Channel
from crosswind.model.errors import HarnessError

_API_PORT = 8474
_LIBRARY_LOCK = threading.Lock()


@dataclass(frozen=True)
class Toxic:
    type: str
    #: "upstream" is what the caller sends.
    stream: Literal["upstream", "downstream"] = "upstream"
    attributes: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class _Response:
    status_code: int
    content: str

    def json(self) -> Any:
        return json.loads(self.content)


class _AgentRequests:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def _send(self, method: str, url: str, body: Any = None) -> _Response:
        text = None if body is None else json.dumps(body)
        path = urlsplit(url).path
        reply = self._channel.call("http", port=_API_PORT, method=method, path=path, body=text)
        response = _Response(*reply)
        if response.status_code >= 400:
            raise HarnessError(f"Toxiproxy refused {method} {path}: {response.content}")
        return response

    def get(self, url: str, params: None = None) -> _Response:
        return self._send("GET", url)

    def post(self, url: str, data: None = None, json: Any = None) -> _Response:
        return self._send("POST", url, json)

    def delete(self, url: str) -> _Response:
        return self._send("DELETE", url)


def load_library() -> None:
    """For before a lab starts: among many labs the import can take 20 s, which outlasts leases."""
    importlib.import_module("toxiproxy.api")


class Toxics:
    def __init__(self, channel: Channel, program: str) -> None:
        self._channel = channel
        argv = ["env", "LOG_LEVEL=error", program, "-host", "127.0.0.1", "-port", str(_API_PORT)]
        channel.call("start_service", name="Toxiproxy", argv=argv, port=_API_PORT)

    @contextmanager
    def _client(self) -> Iterator[Any]:
        import toxiproxy.api  # noqa: PLC0415 - slow to load, and few tests need it

        with _LIBRARY_LOCK:
            real, toxiproxy.api.requests = toxiproxy.api.requests, _AgentRequests(self._channel)
            try:
                yield toxiproxy.Toxiproxy()
            finally:
                toxiproxy.api.requests = real

    def create(self, name: str, upstream: int, toxics: list[Toxic]) -> int:
        """A proxy to a loopback port. Returns the port that it listens on."""
        with self._client() as client:
            proxy = client.create(name=name, upstream=f"127.0.0.1:{upstream}")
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
        with self._client() as client:
            proxy = client.get_proxy(name)
            for toxic in proxy.toxics():
                proxy.destroy_toxic(toxic)
            if left := proxy.toxics():
                raise HarnessError(f"Toxiproxy kept {', '.join(left)} on {name}")

    def destroy(self, name: str) -> None:
        with self._client() as client:
            client.get_proxy(name).destroy()
            if client.get_proxy(name):
                raise HarnessError(f"Toxiproxy kept the proxy {name}")
