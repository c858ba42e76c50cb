import pytest

from crosswind.testing import (
    HELD,
    LINUX,
    Aborted,
    Evicted,
    Reconnected,
    all_have,
    count,
    eventually,
    has,
    includes,
)

from .mixes import make_slots_matchable, on_previous

pytestmark = [pytest.mark.upgrade, pytest.mark.unstarted("execute")]

either_end = on_previous("single", "submit", "worker")


def start(lab):
    make_slots_matchable(lab)
    lab.start()


@pytest.mark.requirement("UPG-04")
@either_end
def test_restarted_schedd_reconnects_to_a_job_on_the_other_build(lab, faults, mix):
    start(lab)
    job = lab.submit.start_job()
    job.wait_until_running()

    faults.kill(lab.submit, "schedd")

    eventually(job.events, includes(Reconnected))
    assert job.finish().starts == 1


@pytest.mark.requirement("UPG-05")
@either_end
def test_job_is_vacated_held_and_removed_across_builds(lab, execute, mix):
    start(lab)
    job = lab.submit.start_job()
    job.wait_until_running()

    execute.tool("condor_vacate")
    job.wait_until_running(starts=2)
    assert job.events().count(Evicted) == 1

    lab.submit.tool("condor_hold", job.id)
    eventually(execute.slots, all_have(State="Unclaimed"))
    assert job.ad() == has(JobStatus=HELD)
    lab.submit.tool("condor_release", job.id)
    job.wait_until_running(starts=3)

    lab.submit.tool("condor_rm", job.id)
    eventually(job.events, includes(Aborted))
    eventually(execute.slots, all_have(State="Unclaimed"))


@pytest.mark.requirement("UPG-06")
@on_previous("single", "cm", "submit+worker", "worker", "cm+submit")
@pytest.mark.config("execute", CCB_ADDRESS="$(COLLECTOR_HOST)", PRIVATE_NETWORK_NAME="workers")
def test_job_reaches_a_private_host_through_a_broker_of_either_build(lab, faults, execute, mix):
    faults.nat(execute)
    start(lab)

    assert lab.submit.start_job().finish().starts == 1
    assert lab.connections(lab.submit, lab.manager, at="CCB_REQUEST")


@pytest.mark.requirement("UPG-07")
@pytest.mark.applies(platforms=LINUX)
@on_previous("single", "cm", "submit+worker")
def test_tools_query_and_command_daemons_of_the_other_build(lab, execute, mix):
    start(lab)
    lab.submit.start_job().wait_until_running()
    eventually(lambda: lab.submit.ads("schedd"))
    eventually(lambda: execute.ads("master"))

    eventually(lab.submit.status, count(1, Activity="Busy"))
    assert lab.manager.status("-direct", execute.fqdn) == count(1, Activity="Busy")
    queue = lab.manager.query("condor_q", "-allusers", "-name", lab.submit.fqdn)
    assert queue == count(1, Owner=lab.submit.host.user)

    lab.manager.tool("condor_off", "-fast", "-daemon", "startd", "-name", execute.fqdn)

    eventually(execute.slots, count(0))
