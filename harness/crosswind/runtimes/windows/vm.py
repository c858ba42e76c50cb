"""A Windows host booted from a site's own disk image, whose changes end with the lab."""

import os
from contextlib import ExitStack

from crosswind.model.errors import HarnessError
from crosswind.model.site import Image
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.namespace.taps import plug_tap
from crosswind.runtimes.vm import qemu
from crosswind.runtimes.vm.image import boot_image
from crosswind.runtimes.vm.machine import VirtualMachine
from crosswind.runtimes.windows.channel import Agent, build_agent
from crosswind.runtimes.windows.host import WindowsHost
from crosswind.runtimes.windows.link import LabLink
from crosswind.system.cache import Cache

_CLOCK_TOLERANCE = 0.5


def set_clock(host: WindowsHost) -> None:
    """It stands still in a pause, and at boot Windows reads it in the image's own time zone."""
    # A slow answer hides part of the error, so one correction may not be enough.
    for _ in range(4):
        if abs(error := host.clock_error()) <= _CLOCK_TOLERANCE:
            return
        said = host.powershell(f"Set-Date -Adjust ([TimeSpan]::FromSeconds({-error:.3f}))")
    raise HarnessError(f"{host.name}: its clock stays {error:+.0f} s out, although {said}")


class _VmLink(LabLink):
    """No power cut: Windows would come back without the files that it had yet to write out."""

    def __init__(self, host: WindowsHost, machine: VirtualMachine) -> None:
        super().__init__(host, qemu.LAB_MAC)
        self._machine = machine

    def is_paused(self) -> bool:
        return self._machine.is_paused()

    def set_paused(self, *, paused: bool) -> None:
        self._machine.set_paused(paused=paused)
        if not paused:
            set_clock(self._host)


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
        host = WindowsHost(name, Agent(machine.ssh, program), image)
        host.slowness = machine.slowness
        host.make_folders(host.folder, host.home, host.scratch)
        set_clock(host)
        _VmLink(host, machine).join(address)
        host.undo = undo.pop_all()
    return host
