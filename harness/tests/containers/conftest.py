import dataclasses
from contextlib import ExitStack, closing

import pytest

from crosswind.fabric.fabric import Fabric
from crosswind.model.platforms import LINUX_X86_64
from crosswind.runtimes.container.network import ContainerNetwork
from crosswind.system.cache import Cache
from crosswind.system.containers.engine import Engine

from ..runtimes.subjects import debian, placement
from .engine import private_engine


@pytest.fixture(scope="package")
def machine():
    with private_engine() as started:
        yield started


@pytest.fixture
def engine(machine):
    with closing(Engine()) as connected:
        yield connected


class SmallLab:
    def __init__(self, stack, network="ipv4"):
        self._stack, self._families = stack, network
        self.network = stack.enter_context(closing(ContainerNetwork(Cache(), print)))
        self.fabric = Fabric(self.network, ipv6=network != "ipv4")

    def add(self, name, platform=LINUX_X86_64, build=None):
        where = dataclasses.replace(placement(name, "container", platform), network=self._families)
        host = self.network.add_host(where, build or debian(platform))
        self._stack.callback(host.close)
        self.fabric.dns.publish({where.fqdn: host.addresses})
        self.fabric.name_host(name, host.addresses)
        return host


@pytest.fixture
def open_lab(machine):
    with ExitStack() as stack:
        yield lambda *network: SmallLab(stack, *network)
