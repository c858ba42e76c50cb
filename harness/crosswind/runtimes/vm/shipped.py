"""The shipped i686 guest, started from a snapshot of its memory taken just after boot."""

import functools
import os
import shlex
import time
from contextlib import closing
from pathlib import Path

from crosswind.builds.build import Progress
from crosswind.builds.install.disks import BuildDisks
from crosswind.builds.install.guest import ShippedGuest, prepare_guest
from crosswind.model.errors import HarnessError
from crosswind.model.platforms import LINUX_I686
from crosswind.runtimes.vm import qemu
from crosswind.runtimes.vm.machine import VirtualMachine
from crosswind.system import programs
from crosswind.system.cache import Cache, digest

_BOOT_SECONDS = 300
_HARDWARE = (
    *("-machine", "pc", "-cpu", "qemu32", "-m", "768", "-device", "virtio-rng-pci"),
    # It makes each restored copy reseed its random numbers.
    *("-device", "vmgenid"),
    # With random addresses, an emulator translates the libraries anew for each process.
    *("-append", "console=ttyS0 quiet norandmaps mitigations=off cryptomgr.notests no_timer_check"),
)


def _argv(guest: ShippedGuest, disks: BuildDisks, tap: int | None) -> list[str]:
    return [
        *(qemu.emulator(LINUX_I686), *_HARDWARE),
        *("-kernel", str(guest.kernel), "-initrd", str(guest.initramfs)),
        *qemu.interfaces("virtio-net-pci", tap, guest.account.port),
        *qemu.build_drives(disks, "virtio-blk-pci"),
    ]


@functools.cache
def _qemu_version() -> str:
    return programs.run([qemu.emulator(LINUX_I686), "-version"]).text


def prepare_snapshot(disks: BuildDisks, cache: Cache, progress: Progress) -> Path:
    """The guest has not read its disks by then, so the snapshot suits those of any build."""
    version = _qemu_version()
    guest = prepare_guest(cache, progress)

    def make(folder: Path) -> dict[str, str]:
        progress(f"i686 guest: booting it once, with {qemu.accelerator()}, for a snapshot")
        argv = _argv(guest, disks, None)
        with closing(VirtualMachine("the i686 guest", argv, guest.account, _BOOT_SECONDS)) as vm:
            vm.await_ssh()
            vm.ssh.close()
            _save_memory(vm.qemu, folder / "memory")
        return {"qemu": version, "bytes": str((folder / "memory").stat().st_size)}

    hardware = _argv(guest, BuildDisks(Path(), Path()), None)
    sizes = [str(disk.stat().st_size) for disk in (disks.root, disks.home)]
    entry = cache.get(
        f"snapshot-{digest(version, qemu.accelerator(), *hardware, *sizes)[:16]}",
        make,
        needs=["memory"],
        on_wait=lambda: progress("i686 guest: another process takes its snapshot"),
    )
    return entry.folder / "memory"


def _save_memory(process: qemu.Qemu, file: Path) -> None:
    process.ask("migrate-set-parameters", **{"max-bandwidth": 1 << 33})
    # The file appears only when all of it has been written.
    whole, part = shlex.quote(str(file)), shlex.quote(f"{file}.part")
    process.ask("migrate", uri=f"exec:cat >{part} && mv {part} {whole}")
    give_up = time.monotonic() + _BOOT_SECONDS
    while (
        status := process.ask("query-migrate").get("status")
    ) != "completed" or not file.exists():
        if status == "failed" or time.monotonic() > give_up:
            raise HarnessError(f"the i686 guest's snapshot failed: {process.last_words()}")
        time.sleep(0.05)


def restore(
    name: str, disks: BuildDisks, tap: int, cache: Cache, progress: Progress
) -> VirtualMachine:
    snapshot = prepare_snapshot(disks, cache, progress)
    guest = prepare_guest(cache, progress)
    memory = os.open(snapshot, os.O_RDONLY)
    try:
        argv = [*_argv(guest, disks, tap), "-incoming", f"fd:{memory}"]
        return VirtualMachine(name, argv, guest.account, _BOOT_SECONDS, [tap, memory])
    finally:
        os.close(memory)
