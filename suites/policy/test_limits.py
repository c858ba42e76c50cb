import pytest

from crosswind.testing import eventually, has, matching

from ..negotiation import cycles_on_request, negotiate, reconfigure_negotiator, static_slots

pytestmark = [pytest.mark.policy, cycles_on_request]


@pytest.mark.requirement("SHARE-01")
@static_slots(5)
@pytest.mark.config("manager", LICENCE_LIMIT=2, USERPRIO_USE_NEGOTIATOR_MODULAR_QUERY=False)
def test_concurrency_limit_holds_across_users_and_a_crash_of_the_negotiator(lab, faults):
    first, _ = lab.submit.start_jobs(2, concurrency_limits="licence")
    assert negotiate(lab) == {"alice": 2}
    waiting, *_ = lab.submit.start_jobs(3, concurrency_limits="Licence", user="bob")
    lab.submit.start_job()

    faults.kill(lab.manager, "negotiator")

    assert negotiate(lab) == {"alice": 3}
    eventually(waiting.ad, has(LastRejMatchReason=matching("concurrency limit licence reached")))
    usage = lab.manager.tool("condor_userprio", "-negotiator", "-long", "-legacy")
    assert usage == matching(r"(?m)^ConcurrencyLimit_licence = 2\.0")
    first.finish()
    assert negotiate(lab) == {"alice": 2, "bob": 1}
    reconfigure_negotiator(lab.manager, LICENCE_LIMIT=3)
    assert negotiate(lab) == {"alice": 2, "bob": 2}


@pytest.mark.requirement("SHARE-02")
@static_slots(8)
@pytest.mark.config("manager", NEGOTIATOR_CONSIDER_PREEMPTION=False)
@pytest.mark.config(
    "manager", DISK_LIMIT=5, CONCURRENCY_LIMIT_DEFAULT=1, CONCURRENCY_LIMIT_DEFAULT_LARGE=3
)
def test_job_takes_as_many_units_as_it_names_of_a_limit_or_its_default(lab):
    for name, limits in {"two": "disk:2", "plain": "other", "in_set": "large.tool"}.items():
        lab.submit.start_jobs(4, concurrency_limits=limits, accounting_group_user=name)

    assert negotiate(lab) == {"two": 2, "plain": 1, "in_set": 3}
    assert negotiate(lab) == {"two": 2, "plain": 1, "in_set": 3}
