"""Borrows a site's Windows machine for one lab, and leaves it as it was found."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress

from crosswind.builds.build import Progress
from crosswind.model.errors import HarnessError
from crosswind.model.site import Machine
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.ssh.attached import first_free
from crosswind.runtimes.ssh.link import plug_link
from crosswind.runtimes.ssh.transport import SshConnection
from crosswind.runtimes.windows import release
from crosswind.runtimes.windows.channel import Agent, build_agent
from crosswind.runtimes.windows.host import WindowsHost
from crosswind.runtimes.windows.lease import Lease
from crosswind.runtimes.windows.link import LabLink
from crosswind.system.cache import Cache

#: A file that names the interface, for as long as the machine may be on a fabric.
_JOINED = "crosswind-joined"


def connector(label: str, machine: Machine) -> Callable[[], SshConnection]:
    return lambda: SshConnection(f"machine {label}", machine.address, machine)


def borrow(
    name: str, machine: Machine, connect: Callable[[], SshConnection], cache: Cache
) -> WindowsHost:
    """Takes the lease, or raises `Leased`, and clears what a dead run left."""
    program = build_agent(cache)
    with ExitStack() as undo:
        agent = Agent(undo.enter_context(closing(connect())), program)
        undo.callback(agent.remove)
        host = WindowsHost(name, agent, machine)
        lease = Lease(agent, undo.enter_context(closing(connect())))
        undo.callback(lease.release)

        def clear_up() -> None:
            if not lease.is_held():
                raise HarnessError(
                    f"{agent.name}: the lease was lost with its SSH connection, so the machine was "
                    "not cleared up; the next lab does that, as does `crosswind doctor --site`"
                )
            _clear(host, machine)

        agent.remove_others()
        _clear(host, machine)
        if not host.exists(host.folder):
            host.make_folders(host.folder)
            undo.callback(_remove_if_empty, host)
        undo.callback(clear_up)
        host.make_folders(host.home, host.scratch)
        host.undo = undo.pop_all()
    return host


def _clear(host: WindowsHost, machine: Machine) -> None:
    """Each step is tried even if one before it fails."""
    with ExitStack() as steps:
        steps.callback(host.remove, host.home)
        steps.callback(host.remove, host.scratch)
        steps.callback(release.uninstall, host, keep_files=machine.keep_build)
        if host.exists(note := f"{host.folder}/{_JOINED}"):
            steps.callback(_leave, host, note)
        host.kill_all()


def _leave(host: WindowsHost, note: str) -> None:
    LabLink(host, host.read(note).decode()).leave()
    host.remove(note)


def _remove_if_empty(host: WindowsHost) -> None:
    if not host.list_folder(host.folder):
        host.remove(host.folder)


def join_fabric(host: WindowsHost, machine: Machine, network: NamespaceNetwork) -> None:
    assert machine.link
    link = LabLink(host, machine.link.machine_interface)
    address = plug_link(network, machine.link)
    host.write(f"{host.folder}/{_JOINED}", machine.link.machine_interface.encode())
    link.join(address)


def attach_windows(
    network: NamespaceNetwork,
    name: str,
    machines: Mapping[str, Machine],
    cache: Cache,
    progress: Progress,
) -> WindowsHost:
    """On the first of the machines whose lease is free, or comes free in time."""

    def take(label: str, machine: Machine) -> tuple[WindowsHost, Machine]:
        return borrow(name, machine, connector(label, machine), cache), machine

    host, machine = first_free(machines, take, progress)
    try:
        join_fabric(host, machine, network)
    except BaseException:
        # What went wrong first is the news.
        with suppress(HarnessError):
            host.close()
        raise
    return host
