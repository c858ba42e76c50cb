"""A disk such as a site would have: Debian with systemd, OpenSSH and an account that has sudo."""

import shutil
import struct
import subprocess
from pathlib import Path

from crosswind.builds.install.bootstrap import bootstrap
from crosswind.model.platforms import LINUX_X86_64
from crosswind.model.site import Image
from crosswind.system.cache import Cache, file_digest
from crosswind.system.programs import require

from .sshd import make_key

_PACKAGES = "linux-image-cloud-amd64,tiny-initramfs,systemd-sysv,udev,openssh-server,sudo,iproute2"
_MB = 1 << 20
_SET_UP = """
useradd -m -p '*' operator1
echo 'operator1 ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/operator1
printf '[Match]\\nName=e*\\n[Network]\\nDHCP=ipv4\\n' >/etc/systemd/network/all.network
systemctl enable systemd-networkd
echo '127.0.0.1 localhost site' >/etc/hosts
echo site >/etc/hostname
mktirfs -o /boot/initrd -m no -M no --include-modules=virtio_pci,virtio_blk $(ls /lib/modules)
"""


def _make(folder: Path) -> dict[str, str]:
    def run(program: str, *arguments: object) -> None:
        subprocess.run([require(program), *map(str, arguments)], check=True)

    root, raw = folder / "root", folder / "raw"
    bootstrap("bookworm", LINUX_X86_64, root, [f"--include={_PACKAGES}"], print)
    run("chroot", root, "sh", "-ec", _SET_UP)
    (root / "home/operator1/.ssh").mkdir()
    (root / "home/operator1/.ssh/authorized_keys").write_text(make_key(folder / "key"))
    host_key = (root / "etc/ssh/ssh_host_ed25519_key.pub").read_text()

    boot_code = Path("/usr/lib/syslinux/mbr/mbr.bin").read_bytes().ljust(446, b"\0")
    table = struct.pack("<B3xB3xII", 0x80, 0x0E, 2048, 63 * 2048)
    table += struct.pack("<B3xB3xII", 0, 0x83, 64 * 2048, 960 * 2048)
    with raw.open("wb") as file:
        file.write(boot_code + table.ljust(64, b"\0") + b"\x55\xaa")
        file.truncate(1024 * _MB)
    run("mke2fs", "-qF", "-t", "ext4", "-E", f"offset={64 * _MB}", "-d", root, raw, "960M")
    (menu := folder / "menu").write_text(
        "DEFAULT kernel initrd=initrd root=/dev/vda2 rw console=ttyS0 quiet mitigations=off\n"
    )
    fat = f"{raw}@@{_MB}"
    run("mformat", "-i", fat, "-T", 63 * 2048, "-h", 16, "-s", 63, "-H", 2048)
    kernel = next(root.glob("boot/vmlinuz-*"))
    for name, file in {
        "kernel": kernel,
        "initrd": root / "boot/initrd",
        "syslinux.cfg": menu,
    }.items():
        run("mcopy", "-i", fat, file, f"::{name}")
    run("syslinux", "--offset", _MB, "--install", raw)
    run("qemu-img", "convert", "-O", "qcow2", raw, folder / "site, disk.qcow2")
    shutil.rmtree(root)
    raw.unlink()
    return {"host_key": host_key, "sha256": file_digest(folder / "site, disk.qcow2")}


def site_image() -> tuple[Image, str]:
    """The image, and the digest that its disk had when it was made."""
    entry = Cache().get(f"test-site-image-{file_digest(Path(__file__))[:8]}", _make)
    image = Image(
        platform="linux-x86_64",
        disk=entry.folder / "site, disk.qcow2",
        user="operator1",
        key=entry.folder / "key",
        host_key=entry.facts["host_key"],
        memory_mb=768,
        boot_seconds=600,
    )
    return image, entry.facts["sha256"]
