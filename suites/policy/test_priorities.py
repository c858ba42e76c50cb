import pytest

from crosswind.testing import (
    ABSENT,
    at_least,
    at_most,
    between,
    count,
    eventually,
    has,
    matching,
)

from ..negotiation import cycles_on_request, negotiate, static_slots
from .accounts import account_of, accounting_ads_of, set_account, submitter

pytestmark = pytest.mark.policy


@pytest.mark.requirement("SHARE-06")
@cycles_on_request
@static_slots(4)
def test_slots_are_shared_in_inverse_ratio_to_effective_priority(lab):
    set_account(lab, "alice", factor=3000)
    set_account(lab, "bob", factor=1000)
    lab.submit.start_jobs(4)
    lab.submit.start_jobs(4, user="bob")

    # Rounding can leave the last slot to the next cycle.
    negotiate(lab)

    assert negotiate(lab) == {"alice": 1, "bob": 3}


@pytest.mark.requirement("SHARE-07")
@pytest.mark.config("manager", USERPRIO_USE_NEGOTIATOR_MODULAR_QUERY=True)
@cycles_on_request
@static_slots(6)
def test_floor_and_ceiling_outweigh_priority(lab):
    set_account(lab, "alice", factor=1, ceil=1)
    set_account(lab, "bob", factor=1000000, floor=2)
    set_account(lab, "carol", factor=1)
    eventually(account_of(lab.manager, "alice"), has(Ceiling=1))
    eventually(account_of(lab.manager, "bob"), has(Floor=2))
    for user in ("alice", "bob", "carol"):
        lab.submit.start_jobs(6, accounting_group_user=user)

    assert negotiate(lab) == {"alice": 1, "bob": 2, "carol": 3}


@pytest.mark.requirement("SHARE-08")
@static_slots(2)
@pytest.mark.config("manager", PRIORITY_HALFLIFE=1, NEGOTIATOR_UPDATE_INTERVAL=1)
@pytest.mark.config("execute", SLOT_WEIGHT=3)
def test_real_priority_follows_the_weight_of_the_slots_in_use(lab, execute):
    alice = account_of(lab.manager, "alice")
    jobs = lab.submit.start_jobs(2)

    busy = eventually(alice, has(ResourcesUsed=2, Priority=between(5900, 6000)))
    assert busy == has(WeightedResourcesUsed=6, AccumulatedUsage=at_least(2))
    assert busy["WeightedAccumulatedUsage"] == pytest.approx(3 * busy["AccumulatedUsage"])
    listed = lab.manager.tool("condor_userprio", "-getreslist", submitter(lab, "alice"))
    assert listed == matching("slot1@worker") & matching("slot2@worker")
    published = count(1, Name=submitter(lab, "alice"), WeightedResourcesUsed=6)
    eventually(accounting_ads_of(lab.manager), published)

    for job in jobs:
        job.finish()

    eventually(alice, has(ResourcesUsed=0, WeightedResourcesUsed=0, Priority=at_most(500)))


@pytest.mark.requirement("SHARE-09")
# Host-based security makes every user of the manager an administrator.
@pytest.mark.applies(securities=["idtokens", "ssl", "password", "kerberos"])
@pytest.mark.unstarted("submit", "execute")
def test_records_that_an_administrator_edits_survive_a_crash_of_the_negotiator(lab, faults):
    alice, bob = account_of(lab.manager, "alice"), account_of(lab.manager, "bob")
    set_account(lab, "bob", factor=2, accum=300)
    set_account(lab, "alice", factor=10, prio=40, accum=7200, begin=1000, last=2000)
    edited = has(PriorityFactor=10, Priority=between(399, 400), WeightedAccumulatedUsage=7200)
    edited &= has(BeginUsageTime=1000, LastUsageTime=2000)
    eventually(alice, edited)
    refused = lab.manager.try_tool(
        "condor_userprio", "-setfactor", submitter(lab, "alice"), 1, user="alice"
    )
    assert refused.status != 0

    faults.kill(lab.manager, "negotiator")

    eventually(alice, edited)
    lab.manager.tool("condor_userprio", "-resetusage", submitter(lab, "alice"))
    eventually(alice, has(WeightedAccumulatedUsage=0, PriorityFactor=10))
    assert bob() == has(WeightedAccumulatedUsage=300)
    lab.manager.tool("condor_userprio", "-resetall")
    eventually(bob, has(WeightedAccumulatedUsage=0, PriorityFactor=2))
    lab.manager.tool("condor_userprio", "-delete", submitter(lab, "bob"))
    eventually(bob, ABSENT)
