"""What a running job's two sides do when they lose touch."""

import contextlib
import re

import pytest

from crosswind.testing import (
    LINUX,
    Disconnected,
    EventKind,
    Reconnected,
    ReconnectFailed,
    always,
    at_least,
    at_most,
    between,
    eventually,
    excludes,
    has,
    includes,
)

from .recovery import RECONNECTABLE

pytestmark = [pytest.mark.activate, pytest.mark.topology("one-slot"), RECONNECTABLE]


@pytest.mark.requirement("DEF-3592")
@pytest.mark.incident(ticket=3592)
def test_durations_are_true_after_the_submit_daemons_restart(lab, faults):
    job = lab.submit.start_job()
    job.wait_until_running()
    eventually(lambda: job.event_log(EventKind.ImageSize))
    shadow = lab.submit.process("shadow")

    faults.freeze(lab.submit, "shadow")
    faults.kill(lab.submit, "schedd")
    # The master may be ending the schedd's children at the same moment.
    with contextlib.suppress(ProcessLookupError):
        lab.submit.host.signal(shadow.pid, "KILL")
    eventually(job.events, includes(Reconnected))

    assert job.finish().starts == 1
    (run,), events = job.runs(), job.event_log()
    true = between(run.last_beat - run.started - 2, events[-1].time - events[0].time + 2)
    eventually(job.ad, has(JobStatus=4, ActivationDuration=at_least(0)))
    for name in ("ActivationDuration", "ActivationExecutionDuration"):
        assert (seconds := job.ad()[name]) == true, f"{name} is {seconds} s, not {true}"


@pytest.mark.requirement("DEF-3724")
@pytest.mark.incident(ticket=3724)
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.pool_time
def test_lease_runs_from_the_last_message_and_not_from_the_reset(lab, faults, execute):
    lease, silence = 25, 15
    job = lab.submit.start_job(job_lease_duration=lease)
    run = job.wait_until_running()
    faults.freeze(execute, "starter")
    always(job.events, excludes(Disconnected), seconds=silence)

    faults.reset(lab.submit, execute, at="CA_CMD")
    faults.reset_open(lab.submit, execute, at="ACTIVATE_CLAIM")

    (given_up,) = eventually(lambda: job.event_log(ReconnectFailed))
    waited = silence + given_up.time - job.event_log(Disconnected)[0].time
    assert waited == at_most(lease + 8), f"a lease of {lease} s outlasted {waited:.0f} s of silence"
    assert given_up.time - run.started == at_least(lease - 3)


@pytest.mark.requirement("DEF-3547")
@pytest.mark.incident(ticket=3547)
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config(TCP_KEEPALIVE_INTERVAL=1)
def test_starter_gives_up_on_data_that_is_never_acknowledged(lab, faults, execute):
    def time_outs():
        number = execute.dialect.errno["timed out"]
        return execute.log("starter", f"errno ?= ?{number}|errno is {number}|Connection timed out")

    job = lab.submit.start_job(chatty=True, stream_output=True)
    job.wait_until_running()
    eventually(job.stdout, includes("beat"))

    faults.partition(lab.submit, execute)

    # The limit is the idle time, and the 25 s that five keep-alive probes would take.
    noticed = eventually(time_outs, within=40, what="time-outs of the starter's connection")
    last_delivered = float(re.findall(r"beat (\S+)\n", job.stdout())[-1])
    assert noticed[0].time - last_delivered == between(24, 40)
