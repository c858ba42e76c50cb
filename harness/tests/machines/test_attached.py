"""An attached Linux machine: a real sshd in namespaces, behind a router of its own."""

import ast
import contextlib
import inspect
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crosswind.model.errors import HarnessError, Unavailable
from crosswind.model.platforms import LINUX_I686, LINUX_X86_64
from crosswind.model.site import Link
from crosswind.runtimes.ssh import agent, session
from crosswind.runtimes.ssh.attached import attach
from crosswind.runtimes.ssh.transport import Interrupted
from crosswind.system.cache import Cache
from crosswind.waiting.waits import eventually

from ..runtimes.subjects import debian, placement
from .premises import open_fabric, open_premises

SPARE = Link(interface="spare", machine_interface="spare")


@pytest.fixture
def premises(tmp_path):
    with open_premises(tmp_path) as premises, premises.in_office():
        yield premises


@pytest.fixture
def network():
    with open_fabric() as (network, _):
        yield network


@pytest.fixture
def join(premises, network):
    """Afterwards the machine has to be as it was before."""
    before, hosts = premises.survey(), []

    def start(platform=LINUX_X86_64, progress=print, **changes):
        where = placement("worker", "ssh", platform)
        machines = {"box": premises.machine(platform=platform.name, **changes)}
        hosts.append(attach(network, where, debian(platform), machines, Cache(), progress))
        return hosts[-1]

    yield start
    for host in hosts:
        with contextlib.suppress(HarnessError):
            host.close()
    eventually(lambda: set(premises.survey()) ^ set(before), set())


@pytest.mark.parametrize(
    "way_in", [{}, pytest.param({"link": SPARE}, marks=pytest.mark.slow)], ids=["tunnel", "link"]
)
def test_the_host_is_on_the_fabric_and_apart_from_the_machine(premises, network, join, way_in):
    routes = premises.there("ip route; cat /etc/resolv.conf")
    host = join(**way_in)

    assert host.dial(network.gateway, 9, seconds=20) == "refused"
    assert host.dial("198.51.100.1", 9, seconds=20) == "unreachable"
    assert [each.name for each in host.processes()] == ["cat"]
    assert host.sockets() == []
    assert premises.there("ip route; cat /etc/resolv.conf") == routes

    host.controls.set_power(on=False)
    assert "condor_master" in premises.there("cat /proc/*/cmdline")
    host.controls.set_power(on=True)
    assert host.dial(network.gateway, 9, seconds=20) == "refused"

    with pytest.raises(Unavailable, match=r"`disposable = true` under \[machines.box\]"):
        host.controls.set_disk(full=True)
    with pytest.raises(Unavailable, match=r"machine box is leased to root@\S+ \(pid \d+\) since"):
        join()

    host.close()
    assert premises.there("ls -A /var/tmp") == ""


@pytest.mark.slow
def test_a_second_lab_waits_for_the_lease_and_finds_the_kept_build(premises, join):
    first, said = join(keep_build=True), []
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(join, progress=said.append, wait_seconds=120, disposable=True)
        eventually(lambda: len(said), 1)
        first.close()
        host = second.result()
    assert [line.split(":")[0] for line in said] == ["waiting"]
    host.controls.set_disk(full=True)
    assert host.controls.disk_is_full()
    host.close()
    assert premises.there("rmdir -v /var/tmp/crosswind")


@pytest.mark.slow
def test_an_i686_host_runs_on_a_64_bit_machine(join):
    assert join(LINUX_I686).check("uname", "-m") == "i686\n"


@pytest.mark.slow
def test_a_drop_in_mid_command_names_the_program_and_frees_the_machine(premises, join):
    host = join()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(host.run, ["sleep", "300"], env={"TOKEN": "s3cret"}, user="alice")
        eventually(lambda: any(each.name == "sleep" for each in host.processes()), True)
        host.ssh.connect().sock.shutdown(socket.SHUT_RDWR)
        with pytest.raises(Interrupted, match="dropped during sleep, which may have") as caught:
            running.result()
    assert "s3cret" not in str(caught.value)
    assert [each.name for each in host.processes()].count("sleep") == 1

    premises.there("ss --kill --tcp state established")
    eventually(lambda: premises.there("ls -A /var/tmp"), "")
    with pytest.raises(HarnessError, match="worker: the host is gone"):
        host.check("true")


@pytest.mark.slow
def test_a_machine_that_loses_touch_clears_up_by_itself(premises, join, monkeypatch):
    monkeypatch.setattr(session, "PATIENCE", 9)
    host = join()
    premises.router.ip(["link set left down"])
    eventually(lambda: premises.there("ls -A /var/tmp"), "")
    premises.router.ip(["link set left up"])
    with pytest.raises(HarnessError, match="the host is gone"):
        host.check("true")


def test_the_agent_has_no_syntax_newer_than_python_3_6():
    assert ast.parse(inspect.getsource(agent), feature_version=(3, 6)).body


def test_an_unreachable_machine_is_an_error_at_once(premises, join):
    premises.router.ip(["route add unreachable 198.51.100.2"])
    started = time.monotonic()
    with pytest.raises(HarnessError, match=r"machine box: cannot reach 198\S+ port 22: No route"):
        join()
    assert time.monotonic() - started < 30


def test_a_folder_of_another_account_is_not_used(premises, join):
    premises.there("install -d -o nobody /var/tmp/crosswind")
    with pytest.raises(HarnessError, match="/var/tmp/crosswind does not belong to root"):
        join()
    assert premises.there("rmdir -v /var/tmp/crosswind")


@pytest.mark.slow
@pytest.mark.parametrize("end", ["interface", "machine_interface"])
def test_a_misnamed_interface_is_an_error(join, end):
    with pytest.raises(HarnessError, match=f"eth9.* does not exist.*`link.{end}`"):
        join(link=SPARE.model_copy(update={end: "eth9"}))
