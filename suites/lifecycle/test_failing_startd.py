"""Incident E: a startd that never came up, under a master that spun and could not be stopped."""

import pytest

from crosswind.testing import (
    EMPTY,
    LINUX,
    NOT_EMPTY,
    Program,
    all_have,
    always,
    at_least,
    at_most,
    count,
    eventually,
    includes,
    matching,
    none_has,
)

from .notes import note_path, notes

pytestmark = [
    pytest.mark.lifecycle,
    pytest.mark.incident(case="E"),
    pytest.mark.requirement("INC-E"),
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.config(
        "execute",
        DAEMON_LIST="MASTER STARTD PLAIN",
        PLAIN=Program("plain-daemon"),
        JAVA=Program("jvm-failing"),
        SHUTDOWN_GRACEFUL_TIMEOUT=3,
        SHUTDOWN_FAST_TIMEOUT=3,
    ),
]
own_interface = pytest.mark.applies(runtimes=["namespace", "container"])


def take_interface_away(faults, node):
    # A process that finds its own name neither here nor in DNS first waits for a minute.
    node.host.write(
        "/etc/hosts", f"127.0.0.1 localhost\n{node.address} {node.fqdn} {node}\n".encode()
    )
    return faults.link_down(node)


def start_until_the_jvm_hangs(lab, execute):
    execute.expect_exit("startd")
    execute.host.write(note_path(execute, "jvm-hangs"), b"")
    lab.start(execute, wait=False)
    eventually(lambda: notes(execute, "jvm-probes"))


def assert_master_rests(node):
    """A master that spins uses whole seconds, even with a small share of a busy machine."""
    before = node.process("master").cpu_seconds

    def processor_seconds_of_the_master():
        return round(node.process("master").cpu_seconds - before, 2)

    always(processor_seconds_of_the_master, at_most(0.3), seconds=5)


def assert_backs_off(node, program):
    restarts = eventually(lambda: node.restarts(program), count(at_least(3)))
    constant = int(node.knob("MASTER_BACKOFF_CONSTANT"))
    assert [each.promised - constant for each in restarts[:3]] == [1, 2, 4]
    assert all(each.waited >= each.promised - 1 for each in restarts[:2])


@own_interface
@pytest.mark.config("execute", NETWORK_INTERFACE="eth0")
@pytest.mark.unstarted("execute")
def test_master_without_its_interface_says_so_and_starts_once_it_has_it(lab, faults, execute):
    with take_interface_away(faults, execute):
        lab.start(execute, wait=False)
        eventually(execute.last_words, matching("NETWORK_INTERFACE"))
        execute.stop()
        assert execute.address_file("master") == execute.address_file("startd") == EMPTY

    lab.start(execute)

    assert lab.submit.start_job().finish().host == execute.name


@own_interface
@pytest.mark.config("execute", NETWORK_INTERFACE="eth0")
def test_startd_is_restarted_with_back_off_until_its_interface_comes(lab, faults, execute):
    execute.expect_exit("startd")
    # A master that has yet to reach its collector is the subject of another test.
    eventually(lambda: execute.ads("master"))

    with take_interface_away(faults, execute):
        faults.kill(execute, "startd")
        assert_backs_off(execute, "startd")
        assert_master_rests(execute)

    assert lab.submit.start_job().finish().host == execute.name
    assert execute.slots() == all_have(MyAddress=execute.address_file("startd")[0])


@own_interface
@pytest.mark.config("execute", NETWORK_INTERFACE="eth0")
@pytest.mark.unstarted("submit")
def test_startd_that_lacks_its_interface_leaves_the_reason_in_a_log(faults, execute):
    execute.expect_exit("startd")
    take_interface_away(faults, execute)

    faults.kill(execute, "startd")

    eventually(lambda: execute.restarts("startd"), count(at_least(2)))
    logs = [name for name in execute.logs.names() if "NETWORK_INTERFACE" in execute.logs.text(name)]
    assert logs, "no log says why the startd exits"


@own_interface
# Nothing crosses the router, so a lab of another kind could not show that it was one.
@pytest.mark.applies(networks=["ipv4"])
@pytest.mark.unstarted("submit", "execute")
def test_master_rests_while_it_has_no_route_to_its_collector(lab, faults, execute):
    execute.configure(COLLECTOR_HOST=lab.manager.address)
    take_interface_away(faults, execute)

    lab.start(execute, wait=False)

    execute.wait_for_log("master", f"errno = {execute.dialect.errno['no route']}")
    assert_master_rests(execute)


@own_interface
@pytest.mark.unstarted("execute")
def test_host_that_started_on_loopback_joins_the_pool_after_a_restart(lab, faults, execute):
    with take_interface_away(faults, execute):
        lab.start(execute, wait=False)
        assert eventually(lambda: execute.address_file("startd"))[0] == matching(
            r"^<(127\.0\.0\.1|\[::1\]):"
        )
        assert_master_rests(execute)

    faults.restart(execute, "master")

    eventually(execute.slots, all_have(MyAddress=matching(rf"^<\[?{execute.address}\]?:9618")))
    assert lab.submit.start_job().finish().host == execute.name


def test_startd_that_keeps_exiting_with_status_0_is_restarted_with_back_off(lab, faults, execute):
    for _ in range(3):
        eventually(lambda: execute.address_file("startd"))
        faults.kill(execute, "startd", signal="TERM")
        assert execute.address_file("startd") == EMPTY

    assert_backs_off(execute, "startd")
    assert_master_rests(execute)
    assert execute.log("master", "STARTD .* exited with status 0") == count(3)
    assert eventually(execute.slots, NOT_EMPTY) == none_has(HasJava=True)
    assert lab.submit.start_job().finish().host == execute.name


@pytest.mark.config("execute", PLAIN_ARGS="exit 0")
@pytest.mark.unstarted("submit")
def test_plain_daemon_that_exits_at_once_neither_busies_the_master_nor_holds_it_up(execute):
    execute.expect_exit("plain")

    assert_backs_off(execute, "plain-daemon")
    assert_master_rests(execute)
    assert execute.slots() == NOT_EMPTY

    execute.stop(fast=False, within=20)


@pytest.mark.config("execute", JAVA=Program("jvm-working"))
@pytest.mark.unstarted("submit", "execute")
def test_master_rests_and_stops_while_its_startd_waits_for_a_jvm(lab, execute):
    start_until_the_jvm_hangs(lab, execute)
    assert_master_rests(execute)

    execute.stop(fast=False, within=30)

    assert notes(execute, "plain-daemon") == includes("stop")
    assert execute.address_file("master") == EMPTY
    assert not [each for each in execute.host.processes() if "jvm-working" in each.command]
