"""Incidents A, B, D and E as they were reported: on an execute host that is a Windows service."""

from itertools import pairwise

import pytest

from crosswind.testing import (
    EMPTY,
    IDLE,
    LINUX_I686,
    WINDOWS_X86_64,
    Program,
    Submitted,
    all_have,
    at_least,
    at_most,
    count,
    eventually,
    has,
    matching,
    none_has,
)

from .test_claimed_idle import LEASE, idle_spells, releases
from .test_no_startd_ads import (
    assert_ads_go_and_startd_is_replaced,
    assert_every_slot_serves_despite,
    awkward_hooks,
)
from .test_startd_dies_master_spins import (
    assert_backs_off,
    assert_master_rests,
    start_until_the_jvm_hangs,
)

pytestmark = [pytest.mark.incident, pytest.mark.applies(platforms=WINDOWS_X86_64)]

I686 = {"platform": LINUX_I686.name}
quick_to_stop = pytest.mark.config("execute", SHUTDOWN_GRACEFUL_TIMEOUT=3, SHUTDOWN_FAST_TIMEOUT=3)
as_in_incident_e = pytest.mark.config(
    "execute",
    DAEMON_LIST="MASTER STARTD PLAIN",
    PLAIN=Program("plain-daemon"),
    JAVA=Program("jvm-failing"),
)


def assert_service_stops(node):
    """Within the minute that the master tells Windows to expect."""
    node.stop(fast=True, within=60)
    eventually(node.dialect.service.state, "STOPPED", within=10)
    eventually(node.host.processes, EMPTY, within=10)


@pytest.mark.requirement("INC-A")
@pytest.mark.topology("single", cm=I686, submit=I686)
def test_service_is_claimed_from_32_bit_linux_once_requests_are_not_reset(lab, faults, execute):
    with faults.reset(lab.submit, execute, at="REQUEST_CLAIM") as fault:
        job = lab.submit.start_job(on=execute)
        fault.wait_for_hits(3)
        eventually(job.ad, has(JobStatus=IDLE, NumJobStarts=0))
        assert job.events() == [Submitted]
        eventually(execute.direct_slots, all_have(State="Unclaimed"))

    report = job.finish()
    assert (report.starts, report.machine) == (1, execute.platform.machine)
    # Under Local System, and no user's account, the service gives a job an account of its own.
    assert report.user == matching("^condor-")


@pytest.mark.requirement("INC-B")
@awkward_hooks
@pytest.mark.unstarted("execute")
def test_awkward_batch_hooks_keep_back_neither_slots_nor_a_service_stop(lab, execute, hook):
    assert_every_slot_serves_despite(hook, lab, execute)

    assert_service_stops(execute)


@pytest.mark.requirement("INC-B")
@pytest.mark.config("manager", CLASSAD_LIFETIME=10)
@pytest.mark.config("execute", STARTD_NOT_RESPONDING_TIMEOUT=35, MASTER_UPDATE_INTERVAL=2)
def test_service_replaces_a_frozen_startd(lab, faults, execute):
    frozen = execute.process("startd").pid

    faults.freeze(execute, "startd")

    assert_ads_go_and_startd_is_replaced(frozen, lab, execute)


@pytest.mark.requirement("INC-B")
@quick_to_stop
@pytest.mark.unstarted("submit")
def test_service_with_a_frozen_startd_stops(faults, execute):
    faults.freeze(execute, "startd")

    assert_service_stops(execute)


@pytest.mark.requirement("INC-D")
@pytest.mark.topology("one-slot")
def test_short_batch_jobs_follow_one_another_under_one_claim(lab, execute):
    jobs = lab.submit.start_jobs(10, seconds=1)

    for job in jobs:
        job.wait_until_ended(within=120)

    assert [job.finish().starts for job in jobs] == [1] * len(jobs)
    eventually(lambda: releases(execute), count(1), what="releases of the claim")
    runs = sorted((job.runs()[0] for job in jobs), key=lambda run: run.started)
    assert max(after.started - run.last_beat for run, after in pairwise(runs)) == at_most(20)


@pytest.mark.requirement("INC-D")
@pytest.mark.topology("one-slot")
def test_windows_slot_that_cannot_be_reached_is_not_left_claimed_and_idle(lab, faults, execute):
    first, second = lab.submit.start_jobs(2, job_lease_duration=LEASE)
    first.wait_until_running()

    with faults.block(lab.submit, execute, how="unreachable"):
        assert first.finish().starts == 1
        eventually(lambda: releases(execute), within=90, what="releases of the claim")
        # The schedd vouches for a claim until its shadow has given up: twice 10 s of retries.
        assert max(idle_spells(execute)) == at_most(20 + LEASE + 10)

    assert second.finish(within=120).starts == 1


@pytest.mark.requirement("INC-E")
@as_in_incident_e
@quick_to_stop
def test_service_rests_while_its_startd_has_no_interface_and_recovers(lab, faults, execute):
    execute.expect_exit("startd")
    # A master that has yet to reach its collector is the subject of another test.
    eventually(lambda: execute.ads("master"))

    with faults.link_down(execute):
        faults.kill(execute, "startd")
        # A startd that cannot look up its own name waits for a minute before it gives up.
        restarts = eventually(lambda: execute.restarts("startd"), count(at_least(2)), within=180)
        assert [each.promised for each in restarts[:2]] == [2, 3]
        assert_master_rests(execute)

    assert lab.submit.start_job().finish(within=180).host == execute.name
    assert execute.slots() == all_have(MyAddress=matching(f"^<{execute.address}:"))
    assert execute.slots() == none_has(HasJava=True)
    assert_service_stops(execute)


@pytest.mark.requirement("INC-E")
@as_in_incident_e
@quick_to_stop
@pytest.mark.config("execute", STARTD=Program("plain-daemon"), STARTD_ARGS="exit 0")
@pytest.mark.config("execute", DC_DAEMON_LIST="MASTER SHARED_PORT")
@pytest.mark.unstarted("submit", "execute")
def test_service_whose_startd_keeps_exiting_with_status_0_rests_and_stops(lab, execute):
    execute.expect_exit("startd")

    lab.start(execute, wait=False)

    assert_backs_off(execute, "plain-daemon")
    assert_master_rests(execute)
    assert_service_stops(execute)


@pytest.mark.requirement("INC-E")
@as_in_incident_e
@quick_to_stop
@pytest.mark.config("execute", JAVA=Program("jvm-working"))
@pytest.mark.unstarted("submit", "execute")
def test_service_rests_and_stops_while_its_startd_waits_for_a_jvm(lab, execute):
    start_until_the_jvm_hangs(lab, execute)

    assert_master_rests(execute)
    assert_service_stops(execute)
