import pytest

from crosswind.testing import EMPTY, all_have, at_least, count, eventually

pytestmark = [
    pytest.mark.ads,
    pytest.mark.topology("single", top={"pool": "home", "roles": ["manager"]}),
    pytest.mark.config(COLLECTOR_HOST="cm.lab.test"),
    pytest.mark.config("top", COLLECTOR_HOST="top.lab.test"),
    pytest.mark.config("cm", CONDOR_VIEW_HOST="top.lab.test"),
]

over_tcp = pytest.mark.config("cm", UPDATE_VIEW_COLLECTOR_WITH_TCP=True)


@pytest.mark.requirement("ADS-30")
@pytest.mark.parametrize("protocol", ["udp", pytest.param("tcp", marks=over_tcp)])
def test_slots_and_their_withdrawal_are_forwarded_across_a_crash_of_the_receiver(
    lab, faults, execute, protocol
):
    def forwarded_slots():
        return execute.ads("startd", at=lab["top"])

    eventually(lambda: execute.ads("master"))
    sent = execute.slots()[0]["UpdateSequenceNumber"]
    eventually(forwarded_slots, all_have(UpdateSequenceNumber=at_least(sent + 1)))
    assert execute.ads("master", at=lab["top"]) == EMPTY

    faults.kill(lab["top"], "collector")
    eventually(forwarded_slots, count(1), what=f"slots forwarded over {protocol}")

    execute.tool("condor_off", "-daemon", "startd")
    eventually(forwarded_slots, EMPTY)
    assert lab.connections(execute, lab["top"]) == EMPTY


@pytest.mark.requirement("ADS-31")
@pytest.mark.config(
    "cm", DAEMON_LIST="MASTER COLLECTOR", CONDOR_VIEW_CLASSAD_TYPES="Machine,Submitter,Scheduler"
)
@pytest.mark.config("top", DAEMON_LIST="MASTER COLLECTOR NEGOTIATOR")
def test_negotiator_matches_jobs_from_forwarded_ads_once_they_get_through(lab, faults):
    assert lab.submit.start_job().finish().starts == 1
    eventually(lambda: lab.submit.ads("schedd", at=lab["top"]), count(1))

    with faults.block(lab["cm"], lab["top"], how="refuse", established=True) as outage:
        job = lab.submit.start_job(user="bob")
        eventually(lambda: lab["cm"].status("-submitters"), count(2))
        outage.wait_for_hits()
        assert lab["top"].status("-submitters") == count(1)

    assert job.finish().starts == 1
