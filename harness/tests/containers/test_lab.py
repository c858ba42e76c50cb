"""A lab of containers: closed to the outside, unprivileged, and as breakable as any other."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import docker
import pytest

from crosswind.builds.install.images import Images
from crosswind.fabric.detours import Aim
from crosswind.fabric.packet_filter import HIT
from crosswind.fabric.toxics import Toxic
from crosswind.model.errors import HarnessError
from crosswind.model.platforms import LINUX_I686
from crosswind.runtimes.container.shell import SMALL
from crosswind.system.cache import Cache
from crosswind.system.containers.owner import LABEL
from crosswind.system.containers.running import finished_container
from crosswind.waiting.waits import eventually

from ..runtimes.subjects import Programs, debian
from .conftest import SmallLab

pytestmark = pytest.mark.slow

#: An address that the test gives to the engine's private network.
OUTSIDE = "192.0.2.1"


def listen(host, port):
    host.spawn([*Programs.listen, str(port)], output="/tmp/listener", env={})
    eventually(lambda: port in [each.port for each in host.sockets()], True)


@pytest.fixture
def created(monkeypatch):
    """What each container that the engine is asked for is named after."""
    names, create = [], docker.APIClient.create_container

    def noting(api, *arguments, name, **options):
        names.append(name.removeprefix("crosswind-").rpartition("-")[0])
        return create(api, *arguments, name=name, **options)

    monkeypatch.setattr(docker.APIClient, "create_container", noting)
    return names


def test_nothing_leaves_the_lab(machine, engine, open_lab):
    def packets():
        """For each interface where the engine runs, how many it has received."""
        table = Path(f"/proc/{machine.enclosure.pid}/net/dev").read_text().splitlines()[2:]
        return {row.split()[0]: int(row.split()[2]) for row in table}

    machine.enclosure.ip([f"address replace {OUTSIDE} dev lo"])
    before = packets()

    lab = open_lab()
    one, other = lab.add("one"), lab.add("other")
    listen(other, 7000)
    assert one.dial(other.address, 7000) == "connected"
    assert one.dial(OUTSIDE, 9, seconds=20) == "unreachable"
    one.run(["bash", "-c", f"echo datagram >/dev/udp/{OUTSIDE}/9"])
    assert one.resolve("outside.example") is None
    # A host that tries to go round the router finds nobody on its link either.
    one.check("ip", "route", "add", OUTSIDE, "dev", "eth0")
    assert one.dial(OUTSIDE, 9) in ("unreachable", "silent")
    assert packets() == before

    image = Images(engine, Cache(), print).of_build(debian())
    dial = ["bash", "-c", f"exec 3<>/dev/tcp/{OUTSIDE}/9"]
    with finished_container(engine, "control", image, dial, 60, network_mode="bridge") as control:
        assert "Connection refused" in control.output
    assert packets() != before


def test_the_engine_can_change_no_setting_or_control_group_of_this_machine(machine):
    def there(script):
        argv = [*machine.enclosure.enter("net", "mount", "pid"), "sh", "-c", script]
        return subprocess.run(argv, capture_output=True, text=True, check=True).stdout.split()

    writable = "find kernel/pid_max net/ipv4/ip_forward -writable"
    assert there(f"cd /proc/sys; {writable}") == ["net/ipv4/ip_forward"]
    mounted = there("findmnt -n -o FSROOT -t cgroup,cgroup2")
    assert mounted
    assert all("/crosswind-engine-" in each for each in mounted)


def test_no_container_is_privileged_published_or_logged(engine, open_lab):
    networks = {each.id for each in engine.client.networks.list()}
    open_lab().add("one")
    containers = engine.client.containers.list(all=True, filters={"label": LABEL})
    assert len(containers) == 2
    for container in containers:
        settings = container.attrs["HostConfig"]
        assert not settings["Privileged"]
        assert not settings["PortBindings"]
        assert "bind" not in [mount["Type"] for mount in container.attrs["Mounts"]]
        assert settings["NetworkMode"] == "none"
        assert "host" not in (settings["PidMode"], settings["IpcMode"])
        assert settings["LogConfig"]["Type"] == "none"
        added = {name.removeprefix("CAP_") for name in settings["CapAdd"]}
        assert added <= {"NET_ADMIN", "NET_RAW"}
    assert {each.id for each in engine.client.networks.list()} == networks


def test_a_lab_starts_one_container_for_each_host_and_leaves_nothing(engine, created):
    with ExitStack() as stack:
        lab = SmallLab(stack)
        lab.add("one"), lab.add("other")
    assert engine.client.containers.list(all=True) == []
    assert engine.client.volumes.list() == []
    assert created == ["router", "one", "other"]


def test_files_come_back_as_they_went_whichever_way_they_travel(open_lab):
    host = open_lab().add("one")
    texts = [b"", b"\n\n", b" %s \\c \\x41 'a' \xc3\xa9\xff \n", b"\x01\x7f", bytes(range(256))]
    texts += [b"a" * size for size in (SMALL - 1, SMALL, SMALL + 1)]
    for number, text in enumerate(texts):
        path = f"{host.home}/.a [{number}] *"
        for mode in (0o640, 0o604):
            host.write(path, text, mode)
            assert host.check("stat", "-c", "%a", path) == f"{mode:o}\n"
        assert [host.read(path, at) for at in (0, 3, 10**6)] == [text, text[3:], b""]
        assert host.execute(["cat", path], b"", 60) == (0, text, b"")
    assert host.list_folder(host.home) == [f".a [{number}] *" for number in range(len(texts))]


def test_polling_small_files_starts_no_process(open_lab):
    host = open_lab().add("one")
    host.write(f"{host.home}/log", b"a line\n")
    before = int(host.check("sh", "-c", "echo $$"))
    assert (host.read(f"{host.home}/log"), host.list_folder(host.home)) == (b"a line\n", ["log"])
    with pytest.raises(FileNotFoundError):
        host.read(f"{host.home}/absent")
    assert int(host.check("sh", "-c", "echo $$")) - before == 2  # timeout, and sh


def test_labs_with_the_same_addresses_do_not_meet(open_lab):
    first, second = open_lab(), open_lab()
    callers = [lab.add("caller") for lab in (first, second)]
    servers = [lab.add("server") for lab in (first, second)]
    assert servers[0].address == servers[1].address
    listen(servers[0], 7000)
    assert [each.dial(servers[0].address, 7000, 20) for each in callers] == ["connected", "refused"]


def test_the_router_filters_relays_and_taps(open_lab):
    lab = open_lab()
    caller, server = lab.add("caller"), lab.add("server")
    listen(server, 7000)
    table = lab.fabric.filter.add({"ipv4": {"filter": [f"tcp dport 7000 {HIT} drop"]}})
    assert caller.dial(server.address, 7000, seconds=1) == "silent"
    assert lab.fabric.filter.hits(table) > 0
    lab.fabric.filter.remove(table)

    slow = Toxic("latency", attributes={"latency": 10})
    detour = lab.fabric.detours.add(Aim(caller.addresses, server.addresses), [slow], fatal=False)
    caller.check("bash", "-c", f"head -c 5000 /dev/zero >/dev/tcp/{server.address}/7000")
    eventually(lambda: [each.left for each in lab.fabric.detours.passages(detour)], [5000])
    assert ("caller", "server") in {(c.source, c.target) for c in lab.fabric.connections()}
    lab.fabric.check()


@pytest.mark.parametrize("network", ["ipv6", "dual"])
def test_containers_have_ipv6_through_the_router(open_lab, network):
    lab = open_lab(network)
    caller, server = lab.add("caller"), lab.add("server")
    address = caller.resolve("server.lab.test", "ipv6")

    assert address == server.addresses[-1]
    assert caller.dial(address, 9, 20) == "refused"
    assert [(each.target, each.family) for each in lab.fabric.connections()] == [("server", "ipv6")]
    lab.fabric.filter.add({"ipv6": {"filter": [f"tcp dport 9 {HIT} drop"]}})
    assert caller.dial(address, 9, seconds=1) == "silent"


def test_an_i686_host_is_one_to_its_programs_and_in_its_shell(open_lab):
    host = open_lab().add("old", LINUX_I686)
    assert host.check("sh", "-c", "uname -m; getconf LONG_BIT").split() == ["i686", "32"]
    shell = [*host.shell_command(), "uname", "-nm"]
    assert subprocess.check_output(shell, stdin=subprocess.DEVNULL) == b"old i686\n"


def test_a_power_cut_ends_every_process_and_keeps_the_files(open_lab):
    host = open_lab().add("one")
    host.write(f"{host.home}/kept", b"kept")
    listen(host, 7000)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(host.run, ["sleep", "50"])
        eventually(lambda: "sleep" in [each.name for each in host.processes()], True)
        host.controls.set_power(on=False)
        assert running.result().status != 0
    assert not host.controls.is_powered()
    host.controls.set_power(on=True)
    assert host.controls.is_powered()
    assert (host.processes(), host.read(f"{host.home}/kept")) == ([], b"kept")


def test_disk_and_interfaces_can_be_broken(open_lab):
    host = open_lab().add("one")
    host.controls.set_disk(full=True)
    assert host.controls.disk_is_full()
    host.controls.set_disk(full=False)
    assert not host.controls.disk_is_full()
    host.controls.add_interface("extra", "2001:db8::1/64")
    assert "2001:db8::1" in host.check("ip", "address")


def test_orphans_are_reaped(open_lab):
    host = open_lab().add("one")
    pid = host.spawn(["true"], output="/dev/null", env={})
    eventually(lambda: host.exists(f"/proc/{pid}"), False)


def test_a_container_that_is_removed_under_a_command_gives_an_error(engine, open_lab):
    host = open_lab().add("one")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(host.run, ["sleep", "50"])
        eventually(lambda: "sleep" in [each.name for each in host.processes()], True)
        engine.client.api.kill(host.box.id)
        with pytest.raises(HarnessError, match="one was lost"):
            running.result(timeout=30)
    with pytest.raises(HarnessError, match="one"):
        host.run(["true"])
