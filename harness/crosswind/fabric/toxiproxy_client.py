"""toxiproxy-python's client, for a server that only the router's agent can reach.

The library dials one address for the whole process, with no time-out and through any HTTP_PROXY.
It has no seam for another transport, so these classes override the methods that send a request.
"""

import json
from typing import Any

from toxiproxy import Toxiproxy
from toxiproxy.proxy import Proxy
from toxiproxy.toxic import Toxic

from crosswind.fabric.channel import Channel
from crosswind.model.errors import HarnessError


class Client(Toxiproxy):  # type: ignore[misc]
    def __init__(self, channel: Channel, port: int) -> None:
        self._channel = channel
        self._port = port

    def send(self, method: str, path: str, **body: Any) -> Any:
        text = json.dumps(body) if body else None
        status, reply = self._channel.call(
            "http", port=self._port, method=method, path=path, body=text
        )
        if status >= 400:
            raise HarnessError(f"Toxiproxy refused {method} {path}: {reply}")
        return json.loads(reply or "null")

    def proxies(self) -> dict[str, "_Proxy"]:
        return {name: _Proxy(self, **each) for name, each in self.send("GET", "/proxies").items()}

    def create(self, upstream: str, name: str, listen: str = "127.0.0.1:0") -> "_Proxy":
        made = self.send("POST", "/proxies", name=name, upstream=upstream, listen=listen)
        return _Proxy(self, **made)


class _Proxy(Proxy):  # type: ignore[misc]
    def __init__(self, client: Client, **fields: Any) -> None:
        super().__init__(**fields)
        self._send = client.send
        self._path = f"/proxies/{self.name}"

    def toxics(self) -> dict[str, Toxic]:
        return {each["name"]: Toxic(**each) for each in self._send("GET", f"{self._path}/toxics")}

    def add_toxic(self, **toxic: Any) -> None:
        self._send("POST", f"{self._path}/toxics", **toxic)

    def destroy_toxic(self, toxic_name: str) -> None:
        self._send("DELETE", f"{self._path}/toxics/{toxic_name}")

    def destroy(self) -> None:
        self._send("DELETE", self._path)
