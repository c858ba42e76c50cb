"""What the tools say of matches."""

import re

import pytest

from crosswind.testing import all_have, count, eventually

pytestmark = pytest.mark.matching


@pytest.mark.requirement("DEF-3601")
@pytest.mark.incident(ticket=3601)
@pytest.mark.config("execute", STARTD_ATTRS="Whole, Half, Zero", Whole=2, Half=0.5, Zero=0)
def test_analysis_counts_a_number_other_than_zero_as_true(lab):
    job = lab.submit.start_job(requirements="Whole && Half && Cpus > 0 && Zero")

    analysis = lab.submit.tool("condor_q", "-better-analyze", job.id)

    steps = re.findall(r"^\[\d+\] +(\d+) +(?:TARGET\.)?(\w+)", analysis, re.MULTILINE)
    matched = {name: int(slots) for slots, name in steps}
    counts = [matched.get(name) for name in ("Whole", "Half", "Cpus", "Zero")]
    assert counts == [1, 1, 1, 0], f"the four conditions match {counts} slots"


@pytest.mark.requirement("DEF-3795")
@pytest.mark.incident(ticket=3795)
def test_accountant_forgets_slots_that_are_no_longer_claimed(lab, execute):
    def slots_on_the_account():
        listed = lab.manager.tool("condor_userprio", "-getreslist", user)
        return re.findall(r"^slot1_\d+@", listed, re.MULTILINE)

    jobs = lab.submit.start_jobs(3)
    user = jobs[0].ad()["User"]
    eventually(slots_on_the_account, count(3))

    for job in jobs:
        job.finish()

    eventually(execute.slots, all_have(State="Unclaimed"))
    cycles = 30 + lab.clock.allowance
    eventually(slots_on_the_account, [], within=cycles, what="slots left on the account")
