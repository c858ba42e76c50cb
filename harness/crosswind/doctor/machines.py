"""What `crosswind doctor` finds out about VMs and attached Linux machines. It changes nothing."""

import time
from contextlib import closing

from crosswind.model.errors import HarnessError
from crosswind.model.platforms import PLATFORMS, Platform
from crosswind.model.site import Image, Machine
from crosswind.runtimes.posix import PATH
from crosswind.runtimes.ssh.agent import NEEDS
from crosswind.runtimes.ssh.host import as_root
from crosswind.runtimes.ssh.link import check_link
from crosswind.runtimes.ssh.transport import SshConnection
from crosswind.runtimes.vm import qemu
from crosswind.runtimes.vm.image import disk_format
from crosswind.system.programs import require

_EXAMINE = """
PATH=$1; link=$2; shift 2
for program; do
    command -v "$program" >/dev/null || { echo "$program is not installed there" >&2; exit 1; }
done
if [ -n "$link" ]; then
    [ -n "$(ip link show up dev "$link")" ] || { echo "$link is not up there" >&2; exit 1; }
else
    [ -c /dev/net/tun ] || { echo 'no /dev/net/tun there; run `modprobe tun`' >&2; exit 1; }
fi
unshare --net --pid --mount --uts --ipc --fork uname -srm
date +%s
"""
_CLOCK_TOLERANCE = 2


def examine_qemu(platform: Platform) -> str:
    found = qemu.emulator(platform)
    require("mke2fs", "e2fsprogs")
    return f"{found}, {'with KVM' if qemu.accelerator() == 'kvm' else 'without KVM, so slow'}"


def examine_image(image: Image) -> str:
    return f"a {disk_format(image.disk)} disk for {examine_qemu(PLATFORMS[image.platform])}"


def examine_machine(label: str, machine: Machine) -> str:
    if machine.link:
        check_link(machine.link)
    link = machine.link.machine_interface if machine.link else ""
    line = as_root(machine.user, ["sh", "-ec", _EXAMINE, "sh", PATH, link, "python3", *NEEDS])
    with closing(SshConnection(label, machine.address, machine)) as ssh:
        asked = time.time()
        status, out, err = ssh.execute(line)
    if status != 0:
        raise HarnessError(" ".join(err.decode(errors="replace").split()))
    *_, kernel, clock = out.decode(errors="replace").splitlines()
    if (error := max(asked - 1 - int(clock), int(clock) - time.time())) > _CLOCK_TOLERANCE:
        raise HarnessError(f"its clock is {error:.0f} s off this machine's; run NTP on both")
    return kernel
