"""The site file."""

import pytest

from crosswind.lab.runtimes import Runtimes
from crosswind.model.errors import UsageError
from crosswind.model.platforms import LINUX_I686, LINUX_X86_64, Target
from crosswind.model.site import NO_SITE, load_site
from crosswind.model.topology import load_topology
from crosswind.model.variants import Variant
from crosswind.system.cache import Cache

from ..runtimes.subjects import placement

HOST_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBirSFtZX9T7Cekrl4oLiiZ+GRBisUCGHmGx9zZcnXdp"
BOX = {"platform": '"linux-x86_64"', "address": '"box.test"', "user": '"root"', "tunnel": '"ssh"'}
DISK = {"platform": '"linux-x86_64"', "disk": '"file"', "user": '"a"', "host_key": f'"{HOST_KEY}"'}
LINK = '{ interface = "eth1", machine_interface = "Ethernet 2" }'


def table(name, keys, **changes):
    lines = [f"{key} = {value}\n" for key, value in {**keys, **changes}.items() if value]
    return f"[{name}]\n{''.join(lines)}"


def box(name="box", **changes):
    return table(f"machines.{name}", BOX, **changes)


@pytest.fixture
def load(tmp_path):
    def read(text):
        (tmp_path / "file").touch()
        (tmp_path / "site.toml").write_text(f"schema = 1\n{text}")
        return load_site(tmp_path / "site.toml")

    return read


def test_paths_start_at_the_file_or_at_home(load, tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/known").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    machine = load(box(key='"file"', known_hosts='"~/known"')).machines["box"]
    assert (machine.key, machine.known_hosts) == (tmp_path / "file", tmp_path / "home/known")


@pytest.mark.parametrize(
    "line", [HOST_KEY, f"{HOST_KEY} root@box", f"[ssh-box]:22 {HOST_KEY}", f"ssh-box {HOST_KEY}"]
)
def test_a_host_key_is_taken_as_ssh_prints_it(load, line):
    assert load(box(host_key=f'"{line}"')).machines["box"].host_key == HOST_KEY


def test_a_windows_folder_may_have_backslashes(load):
    text = box(platform='"windows-x86_64"', tunnel=None, link=LINK, folder=r"'D:\a b\'")
    assert load(text).machines["box"].home == "D:/a b"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (box(adress='"a"'), "machines.box.adress: unknown key; did you mean 'address'"),
        (box(address='"root@box:22"'), "address: give a bare name"),
        (box(address='"-v"'), "address: give a bare name"),
        (box(port="0"), "port: should be greater"),
        (box(key='"absent"'), "key: no file .*absent"),
        (box(key="7"), "key: give a file's path"),
        (box(host_key='"SHA256:abc"'), "host_key: not a public key"),
        (box(folder='"/"'), "folder: give the full path"),
        (box(folder='"/srv/.."'), "folder: give the full path"),
        (box(folder='"here"'), "folder: give the full path"),
        (box(tunnel=None), 'tunnel: missing; add tunnel = "ssh"'),
        (box(link=LINK), "tunnel: `link` is set too"),
        (box(tunnel=None, link='{ interfaces = "a" }'), "link.interfaces: unknown key; did you"),
        (box() + box("twin"), "machines.twin: the same machine as box"),
        (
            box(tunnel=None, link=LINK) + box("b", address='"b"', tunnel=None, link=LINK),
            "machines.b.link.interface: box is on eth1 too",
        ),
        (table("images.a", DISK, host_key=None), "images.a.host_key: missing"),
        (table("images.a", DISK) + table("images.b", DISK), "images.b: a is the linux-x86_64"),
        ("machines = 3", "machines: should be a table"),
    ],
)
def test_a_mistake_is_one_line_with_the_file_and_the_key(load, text, complaint):
    with pytest.raises(UsageError, match=f"site.toml: .*{complaint}") as caught:
        load(text)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "changes",
    [{"key": '"""-----BEGIN OPENSSH PRIVATE KEY-----\ns3cret"""'}, {"password": '"s3cret"'}],
)
def test_a_secret_in_the_file_is_refused_and_not_repeated(load, changes):
    with pytest.raises(UsageError) as caught:
        load(box(**changes))
    assert "s3cret" not in str(caught.value)


def test_marked_tests_are_repeated_on_what_the_site_has(load):
    def targets(site):
        return list(map(str, Runtimes(None, Cache(), print, site).guest_targets()))

    assert targets(NO_SITE) == ["linux-i686-vm"]
    site = load(box() + table("images.a", DISK))
    assert targets(site) == ["linux-x86_64-vm", "linux-i686-vm", "linux-x86_64-ssh"]


def test_a_host_that_nothing_was_supplied_for_does_not_apply():
    def lacks(host, usual="namespace"):
        return Runtimes(usual, Cache(), print).lacks(host)

    assert lacks(placement("a", "vm", LINUX_I686)) is None
    assert "namespaces" in lacks(placement("a", "vm", LINUX_I686), "container")
    assert "disk image" in lacks(placement("a", "vm", LINUX_X86_64))
    assert "machine" in lacks(placement("a", "ssh", LINUX_X86_64))


@pytest.mark.parametrize("name", ["vn", "container"])
def test_a_topology_may_name_only_a_runtime_that_adds_hosts(name):
    topology = load_topology("single", {"worker": {"runtime": name}})
    runtimes = Runtimes("namespace", Cache(), print)
    with pytest.raises(UsageError, match=rf"hosts.worker.runtime: unknown value '{name}'; .*vm"):
        runtimes.place(topology, Target(LINUX_I686), LINUX_I686, Variant())
