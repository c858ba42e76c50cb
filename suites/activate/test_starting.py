"""From a claim to a running job."""

import pytest

from crosswind.testing import (
    DEFAULT,
    EMPTY,
    IDLE,
    LINUX,
    RUNNING,
    Executing,
    Program,
    ShadowException,
    Submitted,
    Terminated,
    all_have,
    at_least,
    count,
    eventually,
    has,
)

pytestmark = [pytest.mark.activate, pytest.mark.topology("one-slot")]


@pytest.mark.vm
@pytest.mark.requirement("ACT-01")
def test_activation_starts_one_starter_and_makes_the_slot_busy(lab, execute):
    job = lab.submit.start_job(exit_code=7)
    job.wait_until_running()

    eventually(execute.slots, all_have(State="Claimed", Activity="Busy"))
    assert ("Claimed/Idle", "Claimed/Busy") in [(t.old, t.new) for t in execute.transitions()]
    assert execute.processes("starter") == count(1)
    assert job.ad() == has(JobStatus=RUNNING, NumShadowStarts=1)

    report = job.finish()
    assert (report.starts, report.host, report.exit_code) == (1, execute.name, 7)
    assert report.machine == execute.platform.machine
    assert job.events() == [Submitted, Executing, Terminated]
    eventually(lambda: execute.processes("starter"), EMPTY)


@pytest.mark.requirement("ACT-02")
def test_activation_connection_serves_the_job_until_it_ends(lab, faults, execute):
    job = lab.submit.start_job(chatty=True, stream_output=True)
    job.wait_until_running()

    def channel():
        (only,) = lab.connections(lab.submit, execute, at="ACTIVATE_CLAIM")
        return only

    # Whatever answers while the startd is frozen is the starter.
    with faults.freeze(execute, "startd"):
        printed, received = len(job.stdout()), channel().received
        eventually(lambda: len(job.stdout()), at_least(printed + 200))
        assert channel().received > received + 100
        assert channel().is_open

    job.finish()
    eventually(lambda: channel().is_open, False)


@pytest.mark.requirement("ACT-03")
# The job's first shadow starts between claim and activation.
@pytest.mark.config("execute", START="TARGET.NumShadowStarts =!= 1 || TARGET.Welcome")
def test_start_is_checked_again_on_activation(lab, execute):
    job = lab.submit.start_job(**{"My.Welcome": False})

    lab.submit.wait_for_log("shadow", "Request to run .* was REFUSED")
    lab.submit.wait_for_log("shadow", "EXITING WITH STATUS 108")
    eventually(job.ad, has(JobStatus=IDLE, NumJobStarts=0))
    assert job.runs() == []

    lab.submit.tool("condor_qedit", job.id, "Welcome", "true", user=job.submission.user)
    assert job.finish().starts == 1


@pytest.mark.requirement("ACT-04")
def test_job_runs_under_a_new_claim_after_its_activation_is_reset(lab, faults, execute):
    faults.reset(lab.submit, execute, at="ACTIVATE_CLAIM", times=1)

    job = lab.submit.start_job()

    job.wait_until_running()
    assert lab.submit.log("shadow", "EXITING WITH STATUS 108") == count(1)
    assert lab.connections(lab.submit, execute, at="RELEASE_CLAIM") == count(at_least(1))
    assert lab.connections(lab.submit, execute, at="REQUEST_CLAIM") == count(at_least(2))
    assert job.finish().starts == 1
    eventually(job.ad, has(NumShadowStarts=2, NumJobStarts=1))


@pytest.mark.requirement("ACT-05")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config("execute", STARTER=Program("slow_starter"), KILLING_TIMEOUT=120)
def test_activation_is_deferred_until_the_last_starter_has_gone(lab, execute):
    linger = f"{execute.host.scratch}/programs/linger"
    execute.host.write(linger, b"yes")
    first, second = lab.submit.start_jobs(2)
    first.finish()

    eventually(lambda: lab.submit.log("shadow", "was DELAYED"), count(at_least(2)))
    assert second.runs() == []
    execute.host.write(linger, b"")

    assert second.finish().starts == 1
    assert lab.connections(lab.submit, execute, at="REQUEST_CLAIM") == count(1)
    eventually(second.ad, has(NumShadowStarts=1))


@pytest.mark.requirement("ACT-20")
# A shadow that reads this value stops with an exception.
@pytest.mark.config(MAX_SHADOW_EXCEPTIONS=3, **{"SHADOW.MAX_TRANSFER_INPUT_MB": '"never"'})
def test_schedd_gives_up_a_claim_after_so_many_shadow_exceptions(lab, execute):
    job = lab.submit.start_job()

    (release, *_) = eventually(lambda: lab.connections(lab.submit, execute, at="RELEASE_CLAIM"))

    assert [e for e in job.event_log(ShadowException) if e.time < release.opened] == count(3)
    lab.submit.reconfig(**{"SHADOW.MAX_TRANSFER_INPUT_MB": DEFAULT})
    assert job.finish().starts == 1
