import pytest

from crosswind.testing import LINUX, all_have, at_least, has, matching

pytestmark = pytest.mark.ads


@pytest.mark.requirement("ADS-02")
@pytest.mark.config(
    "execute", NUM_CPUS=3, MEMORY=1500, UID_DOMAIN="users.test", FILESYSTEM_DOMAIN="files.test"
)
def test_slot_describes_its_host(execute):
    (slot,) = execute.slots()

    assert slot == has(Name=f"slot1@{execute.fqdn}", Machine=execute.fqdn)
    assert slot == has(MyAddress=execute.address_file("startd")[0], StartdIpAddr=slot["MyAddress"])
    assert slot == has(State="Unclaimed", Activity="Idle")
    assert slot == has(Cpus=3, Memory=1500, Disk=at_least(1024))
    assert slot == has(Arch=execute.platform.arch, OpSys=execute.platform.opsys)
    assert slot == has(UidDomain="users.test", FileSystemDomain="files.test")
    assert slot == has(CondorVersion=matching(f"CondorVersion: {execute.version} "))
    assert slot == has(HasFileTransfer=True)


@pytest.mark.vm
@pytest.mark.requirement("ADS-03")
def test_slot_reports_the_platform_of_its_host(execute):
    assert execute.slots() == all_have(Arch=execute.platform.arch, OpSys=execute.platform.opsys)


@pytest.mark.vm
@pytest.mark.requirement("ADS-04")
@pytest.mark.applies(platforms=LINUX)
def test_arch_is_the_machine_type_that_a_job_finds(lab, execute):
    machine = lab.submit.start_job(on=execute).finish().machine

    arch = {"i686": "INTEL", "x86_64": "X86_64"}[machine]
    assert execute.slots() == all_have(Arch=arch, UtsnameMachine=machine)


@pytest.mark.requirement("ADS-04")
@pytest.mark.applies(platforms=LINUX, runtimes=("namespace", "container"))
@pytest.mark.unstarted
def test_arch_follows_the_kernel_whatever_the_programs_were_built_for(execute):
    query = [execute.dialect.tool("condor_config_val"), "ARCH"]

    def arch_under(personality):
        done = execute.host.run(["setarch", personality, *query], env=execute.dialect.environment)
        return done.stdout.strip() or done

    assert (arch_under("linux32"), arch_under("linux64")) == ("INTEL", "X86_64")


@pytest.mark.requirement("ADS-05")
@pytest.mark.applies(platforms=LINUX)
def test_distribution_is_named_with_its_major_version(execute):
    (slot,) = execute.slots()

    # A rolling distribution has no version.
    assert slot["OpSysAndVer"] == f"{slot['OpSysName']}{slot.get('OpSysMajorVer', 0)}"
