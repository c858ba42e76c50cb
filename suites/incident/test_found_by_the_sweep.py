"""Defects that the sweep or chaos found, each cut down to its smallest recipe."""

import pytest

from crosswind.testing import (
    LINUX,
    Disconnected,
    EventKind,
    all_have,
    at_least,
    count,
    eventually,
    for_version,
    includes,
    other_than,
)

from ..activate.recovery import RECONNECTABLE, RECONNECTED

pytestmark = [pytest.mark.incident, RECONNECTABLE]


@pytest.mark.requirement("DEF-RETRY")
def test_output_transfer_that_fails_to_start_is_tried_again(lab, faults, execute):
    faults.reset(execute, lab.submit, at="FILETRANS_DOWNLOAD", times=1)
    job = lab.submit.start_job(seconds=0)

    eventually(
        lambda: lab.connections(execute, lab.submit, "FILETRANS_DOWNLOAD"), count(at_least(2))
    )

    assert len(job.runs()) == 1, f"{job} ran again in place of a second try: {job.events()}"


@pytest.mark.requirement("DEF-REPLY")
def test_reconnect_is_tried_again_after_the_starters_reply_is_lost(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    # With the starter's first update, the startd can locate it at the first CA_CMD.
    eventually(lambda: job.event_log(EventKind.ImageSize))
    faults.lose_reply(lab.submit, execute, at="CA_CMD", nth=2, times=1)

    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")

    eventually(job.events, count(at_least(len(RECONNECTED))))
    assert lab.connections(lab.submit, execute, "CA_CMD")[1].endpoint.startswith("slot")
    assert job.events() == RECONNECTED, f"the shadow gave up: {job.event_log()[-1]}"


@pytest.mark.requirement("DEF-OUTPUT")
@pytest.mark.config(RECONNECT_BACKOFF_CEILING=1)
def test_job_vacated_between_tries_at_its_output_does_not_complete_without(lab, faults, execute):
    faults.cut(execute, lab.submit, at="FILETRANS_DOWNLOAD", after=20_000, times=1)
    with faults.reset(lab.submit, execute, at="CA_CMD"):
        job = lab.submit.start_job(seconds=0, input_bytes=50_000)
        eventually(job.events, includes(Disconnected))

        execute.tool("condor_vacate")
        execute.wait_for_log("starter", "ShutdownGraceful")

    assert job.finish().exit_code == 0


@pytest.mark.requirement("DEF-CCBID")
@pytest.mark.config(
    "execute", CCB_ADDRESS="$(COLLECTOR_HOST)", PRIVATE_NETWORK_NAME="inside", CCB_RECONNECT_TIME=2
)
# The broker saves its records when it polls, so it is sure to lose this one.
@pytest.mark.config("manager", CCB_POLLING_INTERVAL=600)
def test_private_host_advertises_the_new_id_that_its_broker_gave_it(lab, faults, execute):
    (old,) = {slot["MyAddress"] for slot in execute.slots()}

    faults.kill(lab.manager, "collector")

    lab.manager.wait_for_log("collector", "has no reconnect info")
    eventually(execute.slots, all_have(MyAddress=other_than(old)), within=40)
    assert lab.submit.start_job().finish().starts == 1


@pytest.mark.requirement("DEF-INPUT")
def test_shadow_survives_a_second_try_at_input_before_the_first_has_ended(lab, faults, execute):
    # Each broken transfer is one chance at the race.
    with faults.lose_reply(execute, lab.submit, at="FILETRANS_UPLOAD") as fault:
        job = lab.submit.start_job()
        fault.wait_for_hits(for_version(lab.submit.version, {">=25": 30, "": 3}), within=120)

    assert job.finish().starts == 1
    deaths = lab.submit.log("shadow", "called during active transfer")
    assert not deaths, f"the shadow said {deaths[0]}"


@pytest.mark.requirement("DEF-TAIL")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config(RECONNECT_BACKOFF_CEILING=1)
def test_job_that_exits_while_disconnected_loses_none_of_its_streamed_output(lab, faults, execute):
    job = lab.submit.start_job(stream_output=True, chatty=True)
    job.wait_until_running()
    pid = next(each.pid for each in execute.host.processes() if job.key in each.command)

    with faults.reset(lab.submit, execute, at="CA_CMD") as fault:
        # A new shadow is spared D1, which would run the job again.
        faults.kill(lab.submit, "schedd")
        execute.wait_for_log("starter", "Streaming i/o handler disconnecting")
        # 55 kB, which the job's pipe holds without blocking.
        execute.host.check("sh", "-c", f"seq 11000 >/proc/{pid}/fd/1")
        job.let_finish()
        execute.wait_for_log("starter", "Process exited")
        fault.wait_for_hits(1)

    assert job.finish().starts == 1
