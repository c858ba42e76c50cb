import pytest

from crosswind.testing import count, eventually, has

from ..negotiation import (
    cycles_on_request,
    negotiate,
    reconfigure_negotiator,
    start_group_jobs,
    static_slots,
)
from .accounts import account_of, accounting_ads_of

pytestmark = [pytest.mark.policy, cycles_on_request]


@pytest.mark.requirement("SHARE-03")
@static_slots(6)
@pytest.mark.config(
    "manager",
    GROUP_NAMES="physics, biology, idle",
    GROUP_QUOTA_physics=2,
    GROUP_QUOTA_biology=1,
    GROUP_QUOTA_idle=3,
    GROUP_ACCEPT_SURPLUS=False,
    GROUP_PRIO_FACTOR_physics=7,
)
def test_group_stays_within_its_quota_until_it_may_accept_surplus(lab, faults):
    start_group_jobs(lab.submit, 6, "physics")
    start_group_jobs(lab.submit, 3, "biology")

    assert negotiate(lab) == {"physics.alice": 2, "biology.alice": 1}
    faults.kill(lab.manager, "negotiator")
    assert negotiate(lab) == {"physics.alice": 2, "biology.alice": 1}

    assert account_of(lab.manager, "physics.alice")() == has(PriorityFactor=7, ResourcesUsed=2)
    published = count(1, Name="physics", ConfigQuota=2, EffectiveQuota=2, ResourcesUsed=2)
    eventually(accounting_ads_of(lab.manager), published)
    reconfigure_negotiator(lab.manager, GROUP_ACCEPT_SURPLUS_physics=True)
    assert negotiate(lab) == {"physics.alice": 5, "biology.alice": 1}


@pytest.mark.requirement("SHARE-04")
@static_slots(8)
@pytest.mark.config(
    "manager",
    GROUP_NAMES="lab, lab.big, lab.small, lab.idle, other",
    GROUP_QUOTA_DYNAMIC_lab=0.75,
    GROUP_QUOTA_DYNAMIC_other=0.25,
    GROUP_ACCEPT_SURPLUS=True,
    GROUP_ACCEPT_SURPLUS_lab=False,
    NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION=False,
    **{
        "GROUP_QUOTA_DYNAMIC_lab.big": 0.4,
        "GROUP_QUOTA_DYNAMIC_lab.small": 0.2,
        "GROUP_QUOTA_DYNAMIC_lab.idle": 0.4,
    },
)
def test_subgroups_share_their_parents_quota_in_proportion_and_no_more(lab):
    start_group_jobs(lab.submit, 8, "lab.big")
    start_group_jobs(lab.submit, 8, "lab.small")

    assert negotiate(lab) == {"lab.big.alice": 4, "lab.small.alice": 2}

    assert account_of(lab.manager, "lab")() == has(ResourcesUsed=0, SubtreeQuota=6)
    assert account_of(lab.manager, "lab", "-grouprollup")() == has(ResourcesUsed=6)


@pytest.mark.requirement("SHARE-05")
@static_slots(3)
@pytest.mark.config(
    "manager",
    GROUP_NAMES="first, second",
    GROUP_QUOTA_DYNAMIC_first=0.5,
    GROUP_QUOTA_DYNAMIC_second=0.5,
    NEGOTIATOR_USE_SLOT_WEIGHTS=False,
    GROUP_ACCEPT_SURPLUS=True,
)
def test_fractions_of_a_slot_that_quotas_leave_over_are_given_to_one_group(lab):
    start_group_jobs(lab.submit, 3, "first")
    start_group_jobs(lab.submit, 3, "second")

    assert sorted(negotiate(lab).values()) == [1, 2]
