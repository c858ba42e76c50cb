"""Stops of daemons that a past release broke. docs/defects.md has the list."""

import pytest

from crosswind.testing import LINUX, Program, eventually, excludes, includes

pytestmark = pytest.mark.incident


@pytest.mark.requirement("DEF-2709")
@pytest.mark.parametrize("role", ["submit", "execute"])
def test_fast_stop_does_not_wait_for_a_collector_that_has_gone_silent(lab, faults, role):
    node = lab[role]
    lab.submit.start_job(requirements=False)
    eventually(lambda: lab.manager.status("-submitters"))
    silence = faults.block(node, lab.manager)
    faults.reset_open(node, lab.manager)
    silence.wait_for_hits()

    # One attempt to connect would take 20 s.
    node.stop(within=15)


@pytest.mark.requirement("DEF-2815")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config(
    "submit",
    SCHEDD_CRON_JOBLIST="slow",
    SCHEDD_CRON_SLOW_EXECUTABLE=Program("hook-hangs"),
    SCHEDD_CRON_SLOW_PERIOD=300,
)
def test_schedd_stops_fast_in_good_order_while_a_cron_job_runs(lab):
    def other_children_of_the_schedd():
        children = [each for each in lab.submit.host.processes() if each.parent == schedd]
        return [each for each in children if not each.name.startswith("condor_")]

    schedd = lab.submit.process("schedd").pid
    eventually(other_children_of_the_schedd)

    lab.submit.tool("condor_off", "-fast", "-daemon", "schedd")

    eventually(lab.submit.daemons, includes("master") & excludes("schedd"))
    lab.submit.wait_for_log("master", rf"The SCHEDD \(pid {schedd}\)")
    assert lab.submit.problems() == []
