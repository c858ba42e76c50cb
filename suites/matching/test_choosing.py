import pytest

from crosswind.testing import (
    ABSENT,
    EMPTY,
    Submitted,
    all_have,
    count,
    eventually,
    has,
    matching,
)

from ..negotiation import cycles_on_request, negotiate, reconfigure_negotiator, static_slots

pytestmark = [pytest.mark.matching, cycles_on_request]


def slot_number(job):
    name = eventually(job.ad, has(RemoteHost=matching("^slot")))["RemoteHost"]
    return int(name.removeprefix("slot").partition("@")[0])


@pytest.mark.requirement("MATCH-20")
@static_slots(6)
@pytest.mark.config(
    "manager", NEGOTIATOR_PRE_JOB_RANK="MY.SlotID == 3", NEGOTIATOR_POST_JOB_RANK="-MY.SlotID"
)
def test_slots_are_taken_by_pre_job_rank_then_the_jobs_rank_then_post_job_rank(lab):
    jobs = lab.submit.start_jobs(5, rank="TARGET.SlotID >= 5")

    negotiate(lab)

    assert [slot_number(job) for job in jobs] == [3, 5, 6, 1, 2]


@pytest.mark.requirement("MATCH-21")
@static_slots(2)
@pytest.mark.config("manager", NEGOTIATOR_MATCH_EXPRS="Site", Site='"north"')
@pytest.mark.config("manager", NEGOTIATOR_UPDATE_AFTER_CYCLE=True)
@pytest.mark.config("execute", STARTD_JOB_ATTRS="NegotiatorMatchExprSite")
def test_cycle_leaves_its_outcome_in_each_job_and_in_the_negotiators_ad(lab):
    misfit = lab.submit.start_job(requirements="TARGET.SlotID == 9")
    fitting = lab.submit.start_job()

    negotiate(lab)

    eventually(misfit.ad, has(LastRejMatchReason=matching("^no match found"), NumJobMatches=ABSENT))
    assert fitting.ad() == has(NumJobMatches=1, LastRejMatchReason=ABSENT)
    eventually(lab.execute.slots, count(1, NegotiatorMatchExprSite="north"))
    counts = {"Matches": 1, "Rejections": 1, "TotalSlots": 2, "NumIdleJobs": 2, "NumSchedulers": 1}
    statistics = {f"LastNegotiationCycle{name}0": value for name, value in counts.items()}
    (ad,) = eventually(lambda: lab.manager.status("-negotiator"), all_have(**statistics))
    assert ad["LastNegotiationCycleEnd0"] >= ad["LastNegotiationCycleTime0"] > 0

    lab.manager.tool("condor_off", "-daemon", "negotiator")

    eventually(lambda: lab.manager.status("-negotiator"), EMPTY)


@pytest.mark.requirement("MATCH-22")
@static_slots(4)
@pytest.mark.config(
    "manager",
    NEGOTIATOR_SLOT_CONSTRAINT="SlotID <= 3",
    NEGOTIATOR_SUBMITTER_CONSTRAINT='!regexp("^bob@", Name)',
    NEGOTIATOR_JOB_CONSTRAINT="ProcId != 0",
)
def test_negotiator_serves_only_the_slots_submitters_and_jobs_that_it_is_given(lab):
    left_out, *_ = lab.submit.start_jobs(3)
    lab.submit.start_jobs(3, user="bob")

    assert negotiate(lab) == {"alice": 2}
    assert left_out.events() == [Submitted]

    reconfigure_negotiator(lab.manager, NEGOTIATOR_SUBMITTER_CONSTRAINT="")
    assert negotiate(lab) == {"alice": 2, "bob": 1}
    assert lab.execute.slots() == count(1, SlotID=4, State="Unclaimed")


@pytest.mark.requirement("MATCH-23")
@pytest.mark.config("execute", CONSUMPTION_POLICY=True, CONSUMPTION_MEMORY=1200)
@pytest.mark.config(CLAIM_PARTITIONABLE_LEFTOVERS=False)
def test_consumption_policy_lets_one_cycle_fill_a_partitionable_slot(lab, execute):
    lab.submit.start_jobs(4, request_memory=10)

    assert negotiate(lab) == {"alice": 3}

    eventually(execute.slots, count(3, SlotType="Dynamic", Memory=1200))


@pytest.mark.requirement("MATCH-24")
@pytest.mark.topology("single", second={"pool": "home", "roles": ["submit"]})
@static_slots(2)
@pytest.mark.config(USE_GLOBAL_JOB_PRIOS=True, UID_DOMAIN="lab.test")
def test_global_job_priorities_order_a_users_jobs_across_schedds(lab):
    submits = {4: lab["submit"], 3: lab["second"], 2: lab["submit"], 1: lab["second"]}
    jobs = {priority: node.start_job(priority=priority) for priority, node in submits.items()}

    negotiate(lab)

    assert [priority for priority, job in jobs.items() if "RemoteHost" in job.ad()] == [4, 3]
