"""Gives the disk and address of a host to one of another build: all that an upgrade keeps."""

from crosswind.fabric.fabric import Fabric
from crosswind.model.errors import HarnessError
from crosswind.runtimes.host import DEADLINE, Host
from crosswind.runtimes.posix import PosixHost


def take_over(old: Host, new: Host, fabric: Fabric) -> None:
    """Ends `old`. Files keep their owners by name, since builds may number accounts differently."""
    assert isinstance(old, PosixHost)
    assert isinstance(new, PosixHost)
    folders = [folder.lstrip("/") for folder in (old.home, old.scratch)]
    _tar(new, ["-xp"], _tar(old, ["-c", *folders]))
    fabric.name_host(new.name, new.addresses)
    fabric.route(old.addresses, like=new.address)
    new.controls.renumber(old.address)
    old.close()


def _tar(host: PosixHost, options: list[str], stdin: bytes = b"") -> bytes:
    status, archive, said = host.execute(["tar", "-C", "/", "-f", "-", *options], stdin, DEADLINE)
    if status != 0:
        raise HarnessError(f"{host.name}: tar exited {status}: {said.decode(errors='replace')}")
    return archive
