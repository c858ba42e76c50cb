"""A Windows host booted from a site's own disk image, whose changes end with the lab."""

import os
from contextlib import ExitStack

from crosswind.model.site import Image
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.namespace.taps import plug_tap
from crosswind.runtimes.vm import qemu
from crosswind.runtimes.vm.image import boot_image
from crosswind.runtimes.vm.machine import VirtualMachine
from crosswind.runtimes.windows.channel import Agent, build_agent
from crosswind.runtimes.windows.controls import WindowsControls
from crosswind.runtimes.windows.host import WindowsHost
from crosswind.runtimes.windows.link import LabLink, find_interface
from crosswind.runtimes.windows.machine import open_host
from crosswind.system.cache import Cache


class _VmControls(WindowsControls):
    """No power cut: Windows would come back without the files that it had yet to write out."""

    def __init__(self, host: WindowsHost, link: LabLink, machine: VirtualMachine) -> None:
        super().__init__(host, link)
        self._machine = machine

    def is_paused(self) -> bool:
        return self._machine.is_paused()

    def set_paused(self, *, paused: bool) -> None:
        self._machine.set_paused(paused=paused)


def add_windows_vm(network: NamespaceNetwork, name: str, image: Image, cache: Cache) -> WindowsHost:
    program = build_agent(cache)
    tap, address = plug_tap(network)
    try:
        machine = boot_image(name, image, tap, None)
    finally:
        os.close(tap)
    with ExitStack() as undo:
        undo.callback(machine.close)
        machine.await_ssh()
        host = open_host(name, Agent(machine.ssh, program), image)
        host.disposable = True
        host.slowness = machine.slowness
        host.make_folders(host.folder, host.home, host.scratch)
        link = LabLink(host, find_interface(host, qemu.LAB_MAC))
        host.controls = _VmControls(host, link, machine)
        link.join(address)
        host.undo = undo.pop_all()
    return host
