"""VM hosts, in real QEMU."""

import os
import subprocess
import time

import pytest

from crosswind.model.errors import HarnessError, Unavailable
from crosswind.model.platforms import LINUX_I686, LINUX_X86_64
from crosswind.model.site import Image
from crosswind.runtimes.network import GATEWAY
from crosswind.runtimes.vm import qemu
from crosswind.runtimes.vm.host import add_vm
from crosswind.runtimes.vm.image import disk_format
from crosswind.system import programs
from crosswind.system.cache import Cache, file_digest

from ..runtimes.subjects import debian, placement
from . import subjects
from .premises import open_fabric
from .site_image import site_image
from .sshd import make_key

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def host():
    with subjects.vm() as subject:
        yield subject.host


def clock_error(host):
    """By how much the guest's time is outside the span of the command that reads it."""
    before = time.time()
    shown = float(host.check("date", "+%s.%N"))
    return max(before - shown, shown - time.time(), 0)


def test_missing_qemu_has_a_remedy(monkeypatch):
    monkeypatch.setattr(programs, "search_path", lambda: "")
    with pytest.raises(Unavailable, match="apt-get install qemu-system-x86"):
        qemu.emulator(LINUX_I686)


@slow
@pytest.mark.parametrize("name", ["qcow2", "vhdx", "vpc", "vmdk", "vdi", "raw"])
def test_disk_formats_are_told_apart(tmp_path, name):
    argv = [programs.require("qemu-img", "qemu-utils"), "create", "-qf", name]
    subprocess.run([*argv, tmp_path / "disk", "8M"], check=True)
    assert disk_format(tmp_path / "disk") == name


@slow
def test_the_kernel_is_32_bit_and_the_control_channel_is_out_of_sight(host):
    assert host.check("uname", "-rm").endswith("686-pae i686\n")
    assert [line.split()[0] for line in host.check("ip", "-br", "link").splitlines()] == [
        "lo",
        "eth0",
    ]
    assert host.sockets() == []
    assert clock_error(host) < 2


@slow
def test_a_warm_vm_is_ready_in_ten_seconds_and_shares_no_files(host):
    host.write(f"{host.home}/mine", b"")
    started = time.monotonic()
    with subjects.vm() as other:
        seconds = time.monotonic() - started
        assert not other.host.exists(f"{host.home}/mine")
    # The emulator is bound by the processor, so a busy machine slows it in proportion.
    assert seconds < 10 * max(1, os.getloadavg()[0] / len(os.sched_getaffinity(0)))


@slow
def test_a_pause_stops_the_guest_and_loses_nothing(host):
    pid = host.spawn(["sleep", "900"], output="/dev/null", env={})
    host.controls.set_paused(paused=True)
    assert host.controls.is_paused()
    with pytest.raises(HarnessError, match="subject is paused"):
        host.check("true")
    time.sleep(5)
    host.controls.set_paused(paused=False)
    assert not host.controls.is_paused()
    assert pid in [each.pid for each in host.processes()]
    assert clock_error(host) < 2


@slow
def test_a_power_cut_loses_memory_and_keeps_files(host):
    host.spawn(["sleep", "900"], output="/dev/null", env={})
    for folder in (host.home, "/etc", "/run"):
        host.write(f"{folder}/note", b"kept")
    host.controls.set_power(on=False)
    assert not host.controls.is_powered()
    with pytest.raises(HarnessError, match="subject is powered off"):
        host.read(f"{host.home}/note")
    host.controls.set_power(on=True)
    assert [host.read(f"{folder}/note") for folder in (host.home, "/etc")] == [b"kept"] * 2
    assert not host.exists("/run/note")
    assert [each.pid for each in host.processes()] == [1]
    assert host.dial(GATEWAY, 9, seconds=30) == "refused"


@slow
def test_the_control_channel_outlives_the_link(host):
    host.controls.set_link(up=False)
    assert host.dial(GATEWAY, 9, seconds=30) == "unreachable"
    host.controls.set_link(up=True)
    assert host.dial(GATEWAY, 9, seconds=30) == "refused"


@slow
def test_the_shell_takes_arguments_as_they_are(host):
    argv = [*host.shell_command(), "sh", "-c", 'echo "$0 $(uname -n)"', "it's  $HOME"]
    done = subprocess.run(
        argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True
    )
    assert done.stdout == "it's  $HOME subject\n"


@slow
def test_a_site_image_hosts_the_build_and_is_never_written_to():
    image, sha256 = site_image()
    with subjects.vm(LINUX_X86_64, image) as subject:
        host = subject.host
        assert "cloud-amd64" in host.check("uname", "-r")
        assert "X86_64" in host.check("condor_version")
        assert host.resolve(subject.name) == subject.address
        host.write(f"{host.home}/note", b"kept")
        host.on_machine("echo changed >/etc/motd; sync", what="writing to the image")
        host.controls.set_power(on=False)
        host.controls.set_power(on=True)
        assert host.read(f"{host.home}/note") == b"kept"
        assert host.on_machine("cat /etc/motd", what="reading the image") == "changed\n"
    assert file_digest(image.disk) == sha256


@slow
@pytest.mark.parametrize(
    ("content", "devices", "complaint"),
    [
        (bytes(1 << 20), "emulated", "no SSH server answered within 2 s"),
        (b"QFI\xfb and no more", "virtio", "QEMU is gone: .*qcow2"),
    ],
    ids=["blank", "damaged"],
)
def test_an_image_that_does_not_boot_is_an_error(tmp_path, content, devices, complaint):
    (tmp_path / "disk").write_bytes(content)
    keys = {"host_key": make_key(tmp_path / "key"), "key": tmp_path / "key", "user": "root"}
    image = Image(
        platform="linux-i686", disk=tmp_path / "disk", devices=devices, boot_seconds=2, **keys
    )
    where, build = placement("worker", "vm", LINUX_I686), debian(LINUX_I686)
    with open_fabric() as (network, _), pytest.raises(HarnessError, match=complaint):
        add_vm(network, where, build, image, Cache(), print).close()
