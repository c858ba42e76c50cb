"""A daemon on stalled storage does nothing, while its kernel still accepts connections."""

import pytest

from crosswind.testing import LINUX, Submitted, all_have, always, eventually

pytestmark = [
    pytest.mark.lifecycle,
    pytest.mark.incident,
    pytest.mark.requirement("SIT-10"),
    pytest.mark.applies(platforms=LINUX),
]


@pytest.mark.config(QUERY_TIMEOUT=3)
def test_queries_to_a_frozen_collector_time_out_and_the_pool_recovers(lab, faults, execute):
    running = lab.submit.start_job()
    running.wait_until_running()

    with faults.freeze(lab.manager, "collector"):
        assert lab.submit.dial(lab.manager) == "connected"
        assert lab.submit.try_tool("condor_status", deadline=30).status != 0
        assert running.finish().starts == 1

    assert lab.submit.start_job().finish().starts == 1
    eventually(execute.slots, all_have(State="Unclaimed"))


@pytest.mark.topology("single", other={"pool": "home", "roles": ["submit"]})
@pytest.mark.config("manager", NEGOTIATOR_TIMEOUT=3)
@pytest.mark.config("execute", START=False)
def test_negotiator_gives_up_on_a_frozen_schedd_and_serves_the_next(lab, faults, execute):
    stuck = lab.submit.start_job()
    eventually(lambda: lab.connections(lab.manager, lab.submit, at="NEGOTIATE"))

    with faults.freeze(lab.submit, "schedd"):
        assert lab.manager.dial(lab.submit) == "connected"
        execute.reconfig(START=True)
        assert lab["other"].start_job().finish().starts == 1
        assert stuck.events() == [Submitted]

    assert stuck.finish().starts == 1


@pytest.mark.topology("single", spare={"pool": "home", "roles": ["execute"]})
@pytest.mark.config("submit", STARTD_CONTACT_TIMEOUT=3, REQUEST_CLAIM_TIMEOUT=5, SCHEDD_INTERVAL=2)
@pytest.mark.unstarted("spare")
def test_schedd_gives_up_on_a_frozen_startd_and_uses_another(lab, faults, execute):
    with faults.freeze(execute, "startd"):
        job = lab.submit.start_job(rank=f'Machine == "{lab["spare"].fqdn}"')
        eventually(lambda: lab.connections(lab.submit, execute, at="REQUEST_CLAIM"))
        always(job.events, [Submitted], seconds=2)

        lab.start()
        assert job.finish().host == "spare"

    assert lab.submit.start_job(on=execute).finish().starts == 1
    assert len(job.runs()) == 1
    eventually(execute.slots, all_have(State="Unclaimed"))
