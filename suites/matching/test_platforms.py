import re

import pytest

from crosswind.testing import LINUX, PRESENT, Submitted, eventually, has

pytestmark = pytest.mark.matching

foreign_submit = pytest.mark.topology("single", submit={"platform": "other"})


def platform_defaults(submit, requirements):
    """The platform that condor_submit adds to a job with these requirements."""
    expression = submit.start_job(requirements=requirements).ad()["Requirements"]
    return dict(re.findall(r'TARGET\.(Arch|OpSys) == "(\w+)"', expression))


def asking_for(platform):
    return f'Arch == "{platform.arch}" && OpSys == "{platform.opsys}"'


def assert_finds_no_match(job):
    eventually(job.ad, has(LastRejMatchTime=PRESENT))
    assert job.events() == [Submitted]


@pytest.mark.requirement("MATCH-01")
@pytest.mark.applies(platforms=LINUX)
def test_job_that_names_no_platform_asks_for_that_of_its_submit_host(lab):
    here = lab.submit.platform

    assert platform_defaults(lab.submit, None) == {"Arch": here.arch, "OpSys": here.opsys}
    assert lab.submit.start_job(requirements=None).finish().machine == here.machine


@pytest.mark.requirement("MATCH-01")
@foreign_submit
def test_job_that_names_no_platform_stays_idle_among_foreign_slots(lab, execute):
    tied = lab.submit.start_job(requirements=None)

    assert lab.submit.start_job(on=execute).finish().machine != lab.submit.platform.machine

    assert_finds_no_match(tied)


@pytest.mark.requirement("MATCH-02")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.unstarted("execute")
def test_naming_an_attribute_drops_only_the_default_that_it_stands_for(lab):
    systems = [
        "OpSys",
        "OpSysAndVer",
        "OpSysName",
        "OpSysShortName",
        "OpSysLongName",
        "OpSysLegacy",
    ]
    wanted = {"Memory": {"Arch", "OpSys"}, "Arch": {"OpSys"}} | {name: {"Arch"} for name in systems}

    kept = {name: set(platform_defaults(lab.submit, f"{name} =!= undefined")) for name in wanted}

    assert kept == wanted


@pytest.mark.requirement("MATCH-11")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.unstarted("execute")
def test_naming_only_a_system_version_keeps_the_default_system(lab):
    for name in ("OpSysVer", "OpSysMajorVer"):
        assert set(platform_defaults(lab.submit, f"{name} > 0")) == {"Arch", "OpSys"}


@pytest.mark.requirement("MATCH-03")
def test_job_runs_only_on_the_platform_that_it_asks_for(lab, execute):
    here = execute.platform
    other_arch = lab.submit.start_job(requirements=f'Arch == "ppc64le" && OpSys == "{here.opsys}"')
    other_system = lab.submit.start_job(requirements=f'Arch == "{here.arch}" && OpSys == "macOS"')

    assert lab.submit.start_job(requirements=asking_for(here)).finish().machine == here.machine

    assert_finds_no_match(other_arch)
    assert_finds_no_match(other_system)


@pytest.mark.vm
@pytest.mark.requirement("MATCH-03")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.topology("mixed")
def test_each_job_finds_its_platform_in_a_mixed_pool(lab):
    nodes = lab.all("execute") * 2

    jobs = [lab.submit.start_job(requirements=asking_for(node.platform)) for node in nodes]

    places = [(report.host, report.machine) for report in (job.finish() for job in jobs)]
    assert places == [(node.name, node.platform.machine) for node in nodes]
