"""What a VM is made of: the shipped i686 guest, and a build's root as a disk.

The guest is a kernel and an initramfs with an SSH server, and holds nothing of any build. So
one guest, and one snapshot of it, serve every build, and a build need not bring an sshd.
"""

import shutil
import struct
from dataclasses import dataclass
from pathlib import Path

from crosswind.builds.build import Build, Progress
from crosswind.builds.sources import debian
from crosswind.model.errors import HarnessError
from crosswind.model.platforms import LINUX_I686
from crosswind.model.site import Account
from crosswind.system import programs
from crosswind.system.cache import Cache, digest, file_digest

ROOT_LABEL, HOME_LABEL = "crosswind-root", "crosswind-home"
#: A snapshot remembers the size of each disk, so every build gets the same. The files are sparse.
_DISK_SIZES = {ROOT_LABEL: "8G", HOME_LABEL: "256M"}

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


@dataclass(frozen=True)
class BuildDisks:
    root: Path
    #: Empty. It holds HTCondor's logs and spool, and can be filled without harm to the root.
    home: Path


def prepare_guest(cache: Cache, progress: Progress) -> ShippedGuest:
    def make(folder: Path) -> dict[str, str]:
        packages, tree = folder / "packages", folder / "tree"
        debian.bootstrap(_SUITE, LINUX_I686, packages, _OPTIONS, progress)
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


def prepare_disks(build: Build, cache: Cache, progress: Progress) -> BuildDisks:
    def make(folder: Path) -> dict[str, str]:
        progress(f"{build.source} {build.platform}: making a VM's disk")
        for label, content in ((ROOT_LABEL, ["-d", str(build.root)]), (HOME_LABEL, [])):
            # Newer features than these would keep an older guest from mounting the disk.
            features = "none,has_journal,extent,dir_index,filetype,sparse_super,large_file,ext_attr"
            mke2fs = [programs.require("mke2fs", "e2fsprogs"), "-q", "-t", "ext4", "-O", features]
            layout = ["-m", "0", "-b", "4096", "-L", label, *content]
            programs.run_to_completion(
                [*mke2fs, *layout, str(folder / label), _DISK_SIZES[label]], "making a VM's disk"
            )
        return {"root": str(build.root)}

    entry = cache.get(
        f"disks-{digest(str(build.root), *_DISK_SIZES.values())[:16]}",
        make,
        needs=list(_DISK_SIZES),
        on_wait=lambda: progress(
            f"{build.source} {build.platform}: another process makes its disk"
        ),
    )
    return BuildDisks(entry.folder / ROOT_LABEL, entry.folder / HOME_LABEL)
