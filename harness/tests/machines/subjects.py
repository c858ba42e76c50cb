"""The VM and the attached machine, as subjects of the host contract."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from crosswind.model.platforms import LINUX_I686, Platform
from crosswind.model.site import Image
from crosswind.runtimes.ssh.attached import attach
from crosswind.runtimes.vm.host import add_vm
from crosswind.system.cache import Cache

from ..runtimes.subjects import Subject, debian, placement
from .premises import open_fabric, open_premises


@contextmanager
def vm(platform: Platform = LINUX_I686, image: Image | None = None) -> Iterator[Subject]:
    where, build = placement("subject", "vm", platform), debian(platform)
    with (
        open_fabric() as (network, fabric),
        closing(add_vm(network, where, build, image, Cache(), print)) as host,
    ):
        fabric.dns.publish({where.fqdn: host.address})
        yield Subject(host, host.address, where.fqdn)


@contextmanager
def attached(folder: Path) -> Iterator[Subject]:
    where, build = placement("subject", "ssh"), debian()
    with open_premises(folder) as premises, open_fabric() as (network, fabric):
        with premises.in_office():
            host = attach(network, where, build, {"box": premises.machine()}, Cache(), print)
        # Other subjects share this thread, so only a fresh connection goes back to the office.
        host.ssh._dial = premises.in_office()(host.ssh._dial)
        with closing(host):
            fabric.dns.publish({where.fqdn: host.address})
            yield Subject(host, host.address, where.fqdn)
