import json
from pathlib import Path

import pytest

from crosswind.faults.faults import Faults
from crosswind.testing import eventually

from ..labs import built_lab

PEER = "/tmp/peer.py"


class Link:
    """Two hosts without HTCondor, each with echo servers on ports 7000 to 7002."""

    def __init__(self, built):
        self.lab, self.faults = built, Faults(built)
        self.a, self.b, self.c = built.submit, built.execute, built.manager
        for node in (self.a, self.b, self.c):
            node.host.write(PEER, Path(__file__).with_name("peer.py").read_bytes())
        for node in (self.a, self.b):
            argv = ["python3", "-S", PEER, "serve", *node.addresses]
            node.host.spawn(argv, output="/tmp/peer.out", env={})
        for node in (self.a, self.b):
            eventually(lambda node=node: len(node.host.sockets()), 4 * len(node.addresses))

    def call(self, source=None, target=None, **options):
        usual = {"port": 7000, "size": 100, "rounds": 1, "rest": 0, "patience": 20, "over": "tcp"}
        address = target if isinstance(target, str) else (target or self.b).address
        arguments = map(str, {**usual, **options}.values())
        host = (source or self.a).host
        return json.loads(host.check("python3", "-S", PEER, "call", address, *arguments))

    def end(self, *ends, **options):
        return self.call(*ends, **options)["end"]

    def heard(self):
        """The caller's address and the size of each piece that the second host received."""
        text = self.b.host.read("/tmp/heard") if self.b.host.exists("/tmp/heard") else b""
        return [(who, int(size)) for who, size in map(str.split, text.decode().splitlines())]


@pytest.fixture(params=["ipv4", "ipv6"])
def link(request):
    with built_lab(network=request.param) as built:
        yield Link(built)


@pytest.fixture
def dual():
    with built_lab(network="dual") as built:
        yield Link(built)


@pytest.fixture
def pool():
    with built_lab() as built:
        built.start()
        yield built
