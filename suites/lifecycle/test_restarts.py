import pytest

from crosswind.testing import LINUX, eventually, excludes

pytestmark = pytest.mark.lifecycle


@pytest.mark.requirement("LIFE-04")
@pytest.mark.applies(platforms=LINUX)
def test_death_of_a_startd_takes_its_starter_and_job_with_it(lab, faults, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    # Frozen, the starter cannot notice that its parent has gone and clear up by itself.
    faults.freeze(execute, "starter")
    family = [each.pid for each in execute.host.processes() if job.key in each.command]
    assert family
    family.append(execute.process("starter").pid)

    faults.kill(execute, "startd")

    eventually(lambda: [each.pid for each in execute.host.processes()], excludes(*family))
    assert not job.runs()[0].finished
