"""A Linux host in a virtual machine. The build's root comes to the guest as a disk."""

import os
import time

from crosswind.builds.build import Build, Progress
from crosswind.builds.install.disks import HOME_LABEL, ROOT_LABEL, prepare_disks
from crosswind.model.placement import Placement
from crosswind.model.site import Image
from crosswind.runtimes.linux_controls import LinuxControls
from crosswind.runtimes.linux_host import LEND_DEVICES
from crosswind.runtimes.namespace.network import NamespaceNetwork
from crosswind.runtimes.namespace.taps import plug_tap
from crosswind.runtimes.posix import PATH
from crosswind.runtimes.ssh.host import SAY_PID, SshHost, as_root
from crosswind.runtimes.vm import qemu, shipped
from crosswind.runtimes.vm.image import boot_image
from crosswind.runtimes.vm.machine import VirtualMachine
from crosswind.system.cache import Cache
from crosswind.system.programs import require

_ROOT = "/run/crosswind-root"
# PID 1 of the host. BusyBox can run it, and so it can again after a power cut.
_BOOT = f"""{SAY_PID}
echo "$1" >/proc/sys/kernel/hostname
mkdir -p {_ROOT}
mount -t ext4 -o noatime "$(findfs LABEL={ROOT_LABEL})" {_ROOT}
cd {_ROOT}
mkdir -p .{SshHost.home}
{LEND_DEVICES}
mount -t ext4 -o noatime,nodelalloc "$(findfs LABEL={HOME_LABEL})" .{SshHost.home}
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t tmpfs run run
exec chroot . /bin/bash -c 'echo ready; exec env --ignore-signal=CHLD sleep infinity'
"""
_START = f"""
export PATH={PATH}
enclosed="setsid env -i $1 PATH=$PATH unshare -n -m -u -i -p -f"
said=$( ($enclosed sh -ec "$2" boot "$3" </dev/null 2>&1 &) |
    while read -r line; do echo "$line"; [ "$line" != ready ] || break; done)
case $said in *ready) pid=${{said%%[!0-9]*}} ;; *) echo "$said" >&2; exit 1 ;; esac
for card in /sys/class/net/*; do
    read -r mac <"$card/address" && [ "$mac" = {qemu.LAB_MAC} ] && lab=${{card##*/}}
done 2>/dev/null || :
ip link set "$lab" netns "$pid"
echo "$pid" "$lab" "$(uname -m)"
"""


class VmHost(SshHost):
    def __init__(self, placement: Placement, machine: VirtualMachine, address: str) -> None:
        super().__init__(placement.name, machine.ssh)
        self.address = address
        self.machine = machine
        self.slowness = machine.slowness
        self.controls = VmControls(self)
        self._platform = placement.platform

    def boot(self) -> None:
        said = self.on_machine(_START, self.mark, _BOOT, self.name, what="starting the host")
        pid, card, kernel = said.split()[-3:]
        self.pid = int(pid)
        self.check_platform(kernel, self._platform)
        self.settle(card)
        self.set_clock()

    def set_clock(self) -> None:
        """It stands still in a snapshot and in a pause. Logs of all hosts must share one time."""
        asked = time.time()
        shown = float(self.check("date", "+%s.%N"))
        # Nearly all of a command's time passes before the program itself runs.
        behind = asked + 0.9 * (time.time() - asked) - shown
        self.check("date", "--set", f"{behind:+.3f} seconds")

    def _file_script(self, script: str, path: str, *arguments: str, stdin: bytes = b"") -> bytes:
        # Most commands are of this kind, and an emulator takes long over each program that leads
        # into the host. Crosswind's own folders hold no link that would mean another file outside.
        if self.pid is None or not path.startswith((f"{self.home}/", f"{self.scratch}/")):
            return super()._file_script(script, path, *arguments, stdin=stdin)
        argv = ["sh", "-c", f"export LC_ALL=C; {script}", "sh", f"/proc/{self.pid}/root{path}"]
        line = as_root(self.ssh.account.user, [*argv, *arguments])
        return self._output(*self.ssh.execute(line, stdin, what=f"work on {path}"), path)

    def ssh_client(self) -> list[str]:
        options = self.ssh.client_options("127.0.0.1", qemu.FORWARDED_PORT)
        return [
            *self.machine.qemu.enclosure.enter("net"),
            require("ssh", "openssh-client"),
            *options,
        ]

    def close(self) -> None:
        self.machine.close()


class VmControls(LinuxControls):
    def __init__(self, host: VmHost) -> None:
        super().__init__(host)
        self._vm = host

    def is_powered(self) -> bool:
        return self._vm.machine.is_powered()

    def set_power(self, *, on: bool) -> None:
        if on == self.is_powered():
            return
        if not on:
            # The logs are evidence, so the cut spares what the guest has yet to write out.
            self._vm.check("sync")
        self._vm.machine.set_power(on=on)
        if on:
            self._vm.boot()

    def is_paused(self) -> bool:
        return self._vm.machine.is_paused()

    def set_paused(self, *, paused: bool) -> None:
        self._vm.machine.set_paused(paused=paused)
        if not paused:
            self._vm.set_clock()


def add_vm(
    network: NamespaceNetwork,
    placement: Placement,
    build: Build,
    image: Image | None,
    cache: Cache,
    progress: Progress,
) -> VmHost:
    """Without an `image`, in the shipped i686 guest."""
    qemu.emulator(placement.platform)
    disks = prepare_disks(build, cache, progress)
    tap, address = plug_tap(network, placement.network)
    try:
        if image:
            machine = boot_image(placement.name, image, tap, disks)
        else:
            machine = shipped.restore(placement.name, disks, tap, cache, progress)
    finally:
        os.close(tap)
    try:
        machine.await_ssh()
        host = VmHost(placement, machine, address)
        host.stack = placement.network
        host.boot()
    except BaseException:
        machine.close()
        raise
    return host
