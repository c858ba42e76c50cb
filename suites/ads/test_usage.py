"""What a slot says of its time, its job and its machine."""

import pytest

from crosswind.testing import (
    LINUX,
    all_have,
    at_least,
    between,
    eventually,
    has,
)

pytestmark = [
    pytest.mark.ads,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("one-slot"),
]


def about(value, give_or_take=3):
    return between(value - give_or_take, value + give_or_take)


@pytest.mark.requirement("ADS-45")
@pytest.mark.config(
    "execute",
    MAXJOBRETIREMENTTIME=1000,
    MachineMaxVacateTime=100,
    STARTER_INITIAL_UPDATE_INTERVAL=1,
    STARTER_UPDATE_INTERVAL=1,
)
def test_slot_accounts_for_its_time_and_for_what_its_job_uses(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()

    measured = all_have(
        TotalJobRunTime=at_least(6), ResidentSetSize=at_least(1000), NumPids=at_least(1)
    )
    (slot,) = eventually(execute.slots, measured)
    _, claimed, busy = (move.time for move in execute.transitions())
    ran, now = slot["TotalJobRunTime"], slot["MyCurrentTime"]
    assert slot == has(EnteredCurrentState=about(claimed), EnteredCurrentActivity=about(busy))
    assert slot == has(JobStart=about(busy), JobStarts=1, TotalJobRunTime=about(now - busy))
    assert slot == has(TotalClaimRunTime=about(ran), TotalTimeClaimedBusy=about(ran))
    assert slot == has(RetirementTimeRemaining=about(1000 - ran))
    assert slot == has(
        ExpectedMachineGracefulDrainingCompletion=about(busy + 1000),
        ExpectedMachineGracefulDrainingBadput=about(4 * 1000, 4 * 3),
        ExpectedMachineQuickDrainingCompletion=about(now + 100),
        ExpectedMachineQuickDrainingBadput=about(4 * (ran + 100), 4 * 3),
    )

    job.finish()

    (slot,) = eventually(execute.slots, all_have(State="Unclaimed"))
    lasted = execute.transitions()[3].time - busy
    assert slot == has(TotalTimeClaimedBusy=about(lasted))
    assert slot == has(Disk=at_least(1), TotalDisk=slot["Disk"], VirtualMemory=at_least(1))
