"""The shipped i686 guest.

The guest is a kernel and an initramfs with an SSH server, and holds nothing of any build. So
one guest, and one snapshot of it, serve every build, and a build need not bring an sshd.
"""

import shutil
import struct
from dataclasses import dataclass
from pathlib import Path

from crosswind.builds.build import Progress
from crosswind.builds.install.bootstrap import bootstrap
from crosswind.model.errors import HarnessError
from crosswind.model.platforms import LINUX_I686
from crosswind.model.site import Account
from crosswind.system import programs
from crosswind.system.cache import Cache, digest, file_digest

#: The last Debian release with a 32-bit kernel.
_SUITE = "bookworm"
_OPTIONS = ("--variant=extract", "--include=linux-image-686-pae,busybox-static,dropbear-bin")
#: In the order of loading. Those that a kernel has built in are passed over.
_MODULES = (
    *("virtio_ring", "virtio", "virtio_pci_modern_dev", "virtio_pci_legacy_dev", "virtio_pci"),
    *("virtio-rng", "vmgenid", "virtio_blk", "failover", "net_failover", "virtio_net", "veth"),
    *("crc16", "crc32c_generic", "mbcache", "jbd2", "ext4", "inet_diag", "tcp_diag", "udp_diag"),
)
_PROGRAMS = ("bin/busybox", "sbin/dropbear")
_LIBRARIES = ("ld-linux", "libc", "libcrypt", "libgmp", "libtomcrypt", "libtommath", "libz")

# A second pass over the modules forgives a kernel update that changes their order. eth0 is the
# control channel, with the address that QEMU's user-mode network expects.
_INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mkdir /dev/pts
mount -t devpts devpts /dev/pts
for module in /modules/* /modules/*; do insmod "$module" 2>/dev/null; done
ip address add 10.0.2.15/24 dev eth0
ip link set eth0 up
dropbear -E -s -j -k -r /etc/host_key
while :; do sleep 3600; done
"""


@dataclass(frozen=True)
class ShippedGuest:
    kernel: Path
    initramfs: Path
    account: Account


def prepare_guest(cache: Cache, progress: Progress) -> ShippedGuest:
    def make(folder: Path) -> dict[str, str]:
        packages, tree = folder / "packages", folder / "tree"
        bootstrap(_SUITE, LINUX_I686, packages, _OPTIONS, progress)
        shutil.copy(_find(packages, "boot/vmlinuz-*"), folder / "kernel")
        _gather(packages, tree)
        host_key = _make_keys(tree, folder / "key")
        pack = 'cd "$0" && bin/busybox find . | bin/busybox cpio -o -H newc >../initramfs'
        programs.run_to_completion(["sh", "-c", pack, str(tree)], "packing the guest's initramfs")
        shutil.rmtree(packages)
        shutil.rmtree(tree)
        return {"host_key": host_key, "kernel": file_digest(folder / "kernel")}

    entry = cache.get(
        f"guest-i686-{digest(_SUITE, _INIT, *_OPTIONS, *_MODULES, *_LIBRARIES)[:8]}",
        make,
        needs=["kernel", "initramfs", "key"],
        on_wait=lambda: progress("i686 guest: another process builds it"),
    )
    account = Account(user="root", key=entry.folder / "key", host_key=entry.facts["host_key"])
    return ShippedGuest(entry.folder / "kernel", entry.folder / "initramfs", account)


def _find(packages: Path, pattern: str) -> Path:
    for found in (*packages.glob(pattern), *packages.glob(f"usr/{pattern}")):
        return found
    raise HarnessError(f"Debian {_SUITE}'s packages no longer hold {pattern}")


def _gather(packages: Path, tree: Path) -> None:
    for name in ("bin", "lib", "modules", "etc", "root/.ssh", "proc", "sys", "dev", "run"):
        (tree / name).mkdir(parents=True)
    for program in _PROGRAMS:
        shutil.copy(_find(packages, program), tree / "bin")
    for library in _LIBRARIES:
        for soname in packages.glob(f"**/i386-linux-gnu/{library}.so.*"):
            if soname.suffixes[-2] == ".so":
                shutil.copy(soname, tree / "lib")
    modules = {path.stem: path for path in _find(packages, "lib/modules").rglob("*.ko")}
    for order, module in enumerate(_MODULES):
        if module in modules:
            shutil.copy(modules[module], tree / f"modules/{order:02}-{module}.ko")
    (tree / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (tree / "init").write_text(_INIT)
    for path in (tree, tree / "init", tree / "root", tree / "root/.ssh"):
        path.chmod(0o755)


def _make_keys(tree: Path, private: Path) -> str:
    """Writes the guest's key and the one that it lets in. Returns the former's public half."""
    from cryptography.hazmat.primitives import serialization as forms  # noqa: PLC0415 - slow
    from cryptography.hazmat.primitives.asymmetric import ed25519  # noqa: PLC0415

    host, user = ed25519.Ed25519PrivateKey.generate(), ed25519.Ed25519PrivateKey.generate()
    # dropbear's format: the key's type, and then both halves, as two SSH strings.
    fields = (b"ssh-ed25519", host.private_bytes_raw() + host.public_key().public_bytes_raw())
    public = (forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH)
    secret = (forms.Encoding.PEM, forms.PrivateFormat.OpenSSH, forms.NoEncryption())
    for path, content in {
        tree / "etc/host_key": b"".join(struct.pack(">I", len(each)) + each for each in fields),
        tree / "root/.ssh/authorized_keys": user.public_key().public_bytes(*public) + b"\n",
        private: user.private_bytes(*secret),
    }.items():
        path.touch(mode=0o600)
        path.write_bytes(content)
    return host.public_key().public_bytes(*public).decode()
