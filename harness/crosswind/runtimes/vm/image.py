"""Boots a site's own disk image, Linux or Windows. Nothing is ever written to it."""

from pathlib import Path

from crosswind.builds.install.disks import BuildDisks
from crosswind.model.errors import HarnessError
from crosswind.model.platforms import PLATFORMS
from crosswind.model.site import Image
from crosswind.runtimes.vm import qemu
from crosswind.runtimes.vm.machine import VirtualMachine

#: The offset and bytes by which each format is known. Anything else is a raw disk.
_SIGNATURES = {
    "qcow2": (0, b"QFI\xfb"),
    "vhdx": (0, b"vhdxfile"),
    "vpc": (0, b"conectix"),
    "vmdk": (0, b"KDMV"),
    "vdi": (64, b"\x7f\x10\xda\xbe"),
}
#: The disk and network cards.
_DEVICES = {"virtio": ("virtio-blk-pci", "virtio-net-pci"), "emulated": ("ide-hd", "e1000")}


def disk_format(disk: Path) -> str:
    try:
        with disk.open("rb") as file:
            head = file.read(512)
    except OSError as error:
        raise HarnessError(f"cannot read the disk image {disk}: {error.strerror}") from None
    found = (name for name, (at, magic) in _SIGNATURES.items() if head.startswith(magic, at))
    return next(found, "raw")


def boot_image(name: str, image: Image, tap: int, disks: BuildDisks | None) -> VirtualMachine:
    """The guest has `qemu.LAB_MAC` on the lab, and gets its control address by DHCP."""
    # Windows comes without virtio drivers, and takes the hardware clock for local time.
    usual, clock = ("emulated", "localtime") if image.is_windows else ("virtio", "utc")
    disk_card, network_card = _DEVICES[image.devices or usual]
    argv = [
        qemu.emulator(PLATFORMS[image.platform]),
        *("-machine", "q35", "-cpu", "max", "-vga", "std", "-rtc", f"base={clock}"),
        *("-m", str(image.memory_mb), "-smp", str(image.cpus)),
        *(["-bios", str(image.firmware)] if image.firmware else []),
        *qemu.interfaces(network_card, tap, image.port),
        *qemu.drive(0, image.disk, disk_card, disk_format(image.disk)),
        *(qemu.build_drives(disks, disk_card) if disks else []),
    ]
    return VirtualMachine(name, argv, image, image.boot_seconds, [tap])
