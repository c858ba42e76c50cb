import itertools

import pytest

from crosswind.testing import LINUX, NOT_EMPTY, Program, always

from .levels import DAEMONS, SLACK, growth, levels

pytestmark = [
    pytest.mark.soak,
    # Each further variant would cost the nightly profile another week.
    pytest.mark.variant(timers="default", network="ipv4", security="idtokens"),
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.timeout(0),
]

HOUR = 3600
SHIFTS_A_DAY, DAYS = 4, 7
SHIFT = 24 * HOUR // SHIFTS_A_DAY

#: None of them ends a daemon, since the daemons are to grow old.
MILD_FAULTS = [
    lambda lab, faults: faults.reset_open(lab.submit, lab.execute, at="ACTIVATE_CLAIM"),
    lambda lab, faults: faults.partition(lab.execute, lab.manager),
    lambda lab, faults: faults.vacate(lab.execute),
    lambda lab, faults: faults.block(lab.manager, lab.submit, how="refuse", established=True),
    lambda lab, faults: faults.reset_open(lab.execute, lab.manager),
]


def pids(lab):
    return {(n, d): [p.pid for p in n.processes(d)] for n in lab.nodes for d in DAEMONS}


def work_a_shift(lab, faults, apply_fault):
    """Six jobs for four cores, so that some wait and some claims are used again."""
    end = lab.clock.time() + SHIFT
    jobs = lab.submit.start_jobs(6, program=Program("nap"), seconds=900)
    jobs[0].wait_until_running()
    with apply_fault(lab, faults) as fault:
        fault.wait_for_hits()
    assert [job.finish(within=HOUR).exit_code for job in jobs] == [0] * 6
    always(lab.execute.slots, NOT_EMPTY, seconds=end - lab.clock.time())


@pytest.mark.requirement("SOAK-01")
def test_pool_stays_level_through_a_week(lab, faults, record_property):
    first, samples = pids(lab), []

    for fault in itertools.islice(itertools.cycle(MILD_FAULTS), DAYS * SHIFTS_A_DAY):
        work_a_shift(lab, faults, fault)
        samples.append(levels(lab))

    record_property("pool days skipped", lab.clock.skipped / (24 * HOUR))
    assert pids(lab) == first
    assert {what for what, _ in samples[-1]} == SLACK.keys()
    # Sessions last a day, so the third day is the first that is like the rest.
    assert growth(samples[2 * SHIFTS_A_DAY : 3 * SHIFTS_A_DAY], samples[-SHIFTS_A_DAY:]) == []
