import pytest

from crosswind.faults.faults import Faults
from crosswind.testing import all_have, any_has, count, eventually


@pytest.mark.parametrize("how", ["graceful", "fast"])
def test_drain_evicts_a_job_and_the_host_then_takes_it_again(pool, how):
    job = pool.submit.start_job()
    job.wait_until_running()

    Faults(pool).drain_slots(pool.execute, how=how).wait_for_hits()

    job.wait_until_running(starts=2)
    assert job.finish().starts == 2


def test_owner_suspends_a_job_until_the_fault_is_healed(pool):
    job = pool.submit.start_job()
    job.wait_until_running()

    with Faults(pool).owner_returns(pool.execute) as fault:
        eventually(pool.execute.direct_slots, any_has(Activity="Suspended"))
        assert fault.hits() == 1

    assert job.finish().starts == 1
    eventually(pool.execute.direct_slots, count(1) & all_have(State="Unclaimed"))
