"""The lab's clock, and the faults that need it."""

import time

import pytest

from crosswind.faults.faults import Faults
from crosswind.model.errors import HarnessError, TooLate
from crosswind.model.platforms import LINUX
from crosswind.testing import at_least, at_most, between, count, eventually

from ..commands import command
from ..labs import built_lab

#: Each waits for 600 s in another of the ways that the library takes over.
WAITS = {
    "sleep": "time.sleep(600)",
    "select": "select.select([], [], [], 600)",
    "poll": "select.poll().poll(600_000)",
    "libc": "ctypes.CDLL(None).sleep(600)",
}
#: Writes how long its connection lasted after the first byte, and why it ended.
LISTENS = """
import select, socket, sys, time
wire = socket.create_connection((sys.argv[1], 7000))
wire.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
for option, value in [("KEEPIDLE", 300), ("KEEPINTVL", 50), ("KEEPCNT", 2)]:
    wire.setsockopt(socket.IPPROTO_TCP, getattr(socket, f"TCP_{option}"), value)
wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * int(sys.argv[2]))
began = time.time()
select.select([wire], [], [])
print(time.time() - began, wire.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))
"""
SERVES = """
import socket, time
server = socket.create_server(("", 7000))
kept = server.accept()
time.sleep(1e6)
"""


@pytest.fixture
def lab():
    with built_lab(timers="default") as built:
        yield built


def python(node, code, *arguments):
    """Starts it, and returns a probe of the numbers that it prints."""
    node.host.write("/tmp/said", b"")
    node.host.spawn(["python3", "-Sc", code, *arguments], output="/tmp/said", env={})
    return lambda: [float(word) for word in node.host.read("/tmp/said").split()]


def date(node):
    return int(node.host.check("date", "+%s"))


@pytest.mark.parametrize("platform", LINUX, ids=str)
@pytest.mark.parametrize("wait", WAITS)
def test_wait_of_ten_minutes_ends_on_time_in_a_fraction_of_it(platform, wait):
    code = f"import ctypes, select, time; t = time.time(); {WAITS[wait]}; print(time.time() - t)"
    with built_lab(timers="default", platform=platform) as lab:
        began = time.monotonic()

        (waited,) = eventually(python(lab.execute, code))

        assert waited == between(600, 602)
        assert time.monotonic() - began == at_most(120)
        assert date(lab.submit) - lab.clock.time() == between(-10, 0)


def test_clock_keeps_to_real_time_while_a_program_computes(lab):
    python(lab.execute, "while True: pass")

    lab.clock.rest(1, up_to=600)

    assert lab.clock.skipped == 0


def test_clock_keeps_to_real_time_under_a_fault_with_real_timers(lab):
    with Faults(lab).loss(lab.submit, lab.execute, percent=10):
        lab.clock.rest(1, up_to=600)
        assert lab.clock.skipped == 0

    lab.clock.rest(30)
    assert lab.clock.skipped == at_least(1)


def test_deadline_is_in_pool_time_and_a_short_one_is_not_extended(lab):
    for within, allowed in [(50, 50), (60, 1260)]:
        began = lab.clock.time()
        with pytest.raises(TooLate, match=f"within {allowed} s"):
            eventually(list, within=within)
        assert lab.clock.time() - began == between(allowed, allowed + 10)


@pytest.mark.parametrize(("own_limit", "end"), [("0", 700), ("490", 800)])
def test_keep_alives_find_a_silent_peer_in_pool_time_and_spare_a_live_one(lab, own_limit, end):
    python(lab.submit, SERVES)
    eventually(lab.submit.host.sockets)
    said = python(lab.execute, LISTENS, lab.submit.address, own_limit)
    eventually(lambda: lab.connections(lab.execute, lab.submit))
    faults = Faults(lab)

    with faults.partition(lab.manager):
        lab.clock.rest(400)
    assert said() == []
    faults.partition(lab.submit, lab.execute)

    lasted, error = eventually(said)
    assert (lasted, error) == (between(end, end + 15), lab.execute.dialect.errno["timed out"])


def test_connections_and_notes_bear_the_pools_date(lab):
    lab.execute.dial(lab.submit)
    lab.clock.rest(300)
    lab.execute.dial(lab.submit)
    lab.note("test", "", "dialled")

    first, second = eventually(lambda: lab.connections(lab.execute, lab.submit), count(2))
    assert second.opened - first.opened == between(300, 315)
    assert lab.notes[-1].time - second.opened == between(0, 15)


@pytest.mark.parametrize(("back", "lead"), [(False, 7200), (True, -7200)])
def test_step_moves_one_hosts_date_until_it_is_healed(lab, back, lead):
    lab.clock.set_date(2**31)

    with Faults(lab).clock_step(lab.execute, seconds=7200, back=back) as step:
        assert date(lab.execute) - 2**31 == between(lead, lead + 30)
        assert date(lab.submit) - 2**31 == between(0, 30)

    assert step.hits() == 1
    assert date(lab.execute) - 2**31 == between(0, 30)


def test_step_says_what_it_needs_in_a_lab_on_real_time():
    with built_lab() as lab, pytest.raises(HarnessError, match="give --timers default"):
        Faults(lab).clock_step(lab.execute, seconds=5)


def test_default_timers_leave_every_interval_to_htcondor():
    with built_lab("flocked", timers="default") as lab:
        knobs = [lab.submit.knob(name) for name in ("SCHEDD_INTERVAL", "NEGOTIATOR_INTERVAL")]

        assert knobs == [None, "60"]
        assert lab.timers() == []


def test_unknown_timers_are_refused(tmp_path):
    ran = command(tmp_path, "crosswind", "run", "--timers", "long")

    assert ran.status == 2
    assert "--timers" in ran.stderr


MARKED = """
import pytest

@pytest.mark.pool_time
@pytest.mark.unstarted
@pytest.mark.applies(platforms=["linux-x86_64"])
def test_it(lab, record_property):
    record_property("skips", int(lab.clock.skips))
    assert lab.clock.allowance == 0
    assert lab.manager.knob("NEGOTIATOR_INTERVAL") == "1"
"""


@pytest.mark.parametrize(("options", "skips"), [((), 1), (("--real-time",), 0)])
def test_marker_skips_time_and_changes_no_timer(tmp_path, options, skips):
    (tmp_path / "test_it.py").write_text(MARKED)

    ran = command(tmp_path, "crosswind", "run", "test_it.py", "--out=out", *options)

    assert ran.status == 0, ran.stdout
    assert ran.result("test_it")["measured"] == {"skips": skips}
