"""What happens to a whole machine, and pools whose machines are of different kinds."""

import pytest

from crosswind.testing import all_have, eventually, other_than

pytestmark = pytest.mark.lifecycle


@pytest.mark.vm
@pytest.mark.requirement("HOST-01")
@pytest.mark.applies(platforms=["linux-x86_64", "linux-i686"])
def test_machine_rejoins_its_pool_after_a_power_cut(lab, faults, execute):
    born = execute.slots()[0]["DaemonStartTime"]

    with faults.power_off(execute):
        assert lab.submit.dial(execute) != "connected"

    eventually(execute.slots, all_have(DaemonStartTime=other_than(born)), within=180)
    assert lab.submit.start_job(on=execute).finish().starts == 1


@pytest.mark.requirement("HOST-02")
@pytest.mark.topology("vm")
@pytest.mark.applies(platforms="linux-i686")
def test_job_survives_a_pause_of_its_machine(lab, faults, execute):
    job = lab.submit.start_job(on=execute)
    job.wait_until_running()

    with faults.pause(execute):
        assert lab.submit.dial(execute) != "connected"

    assert job.finish().starts == 1


@pytest.mark.requirement("HOST-03")
@pytest.mark.topology("three-platforms", windows=None)
@pytest.mark.applies(platforms="linux-i686")
def test_one_schedd_runs_jobs_on_a_64_bit_and_a_32_bit_kernel(lab):
    jobs = [lab.submit.start_job(on=lab[name]) for name in ("linux", "i686")]

    assert [job.finish().machine for job in jobs] == ["x86_64", "i686"]


@pytest.mark.requirement("HOST-03")
@pytest.mark.topology("three-platforms")
@pytest.mark.applies(platforms="windows-x86_64")
def test_one_schedd_runs_jobs_on_all_three_platforms(lab):
    jobs = [lab.submit.start_job(on=lab[name]) for name in ("linux", "i686", "windows")]

    assert [job.finish().machine for job in jobs] == ["x86_64", "i686", "AMD64"]
