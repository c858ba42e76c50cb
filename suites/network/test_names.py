import re
import time

import pytest

from crosswind.testing import DEFAULT, EMPTY, LINUX, all_have, always, between, eventually

from .addresses import endpoint
from .interfaces import private

pytestmark = [pytest.mark.network, pytest.mark.unstarted]


NO_DNS = {"NO_DNS": True, "DEFAULT_DOMAIN_NAME": "nodns.test"}
# A host that is given its name, as a Windows machine is, would make none of its address.
no_given_name = pytest.mark.config(NETWORK_HOSTNAME="")


def configure_globally(node, **knobs):
    """A process looks up its own name after it reads this file, and before any local one."""
    file = node.dialect.config_file
    lines = "".join(f"{name} = {value}\n" for name, value in knobs.items())
    node.host.write(file, node.host.read(file) + lines.encode())


@pytest.mark.requirement("NET-11")
@no_given_name
@pytest.mark.applies(securities=["idtokens", "password"])
def test_pool_without_dns_names_its_hosts_by_address(lab, faults, execute):
    faults.dns_failing()
    assert execute.resolve(lab.manager.fqdn) is None
    for node in lab.nodes:
        configure_globally(node, **NO_DNS)
        node.configure(CONDOR_HOST=lab.manager.address, COLLECTOR_HOST=lab.manager.address)

    lab.start()

    assert execute.slots() == all_have(Machine=f"{re.sub('[.:]', '-', execute.address)}.nodns.test")
    assert lab.submit.start_job(on=execute).finish().starts == 1


@pytest.mark.requirement("NET-11")
@no_given_name
@pytest.mark.config("execute", NO_DNS=True)
def test_no_dns_without_a_domain_says_what_is_missing(execute):
    done = execute.try_tool("condor_config_val", "-debug", "FULL_HOSTNAME")

    assert "DEFAULT_DOMAIN_NAME" in done.stderr
    configure_globally(execute, **NO_DNS)
    done = execute.try_tool("condor_config_val", "-debug", "FULL_HOSTNAME")
    assert "DEFAULT_DOMAIN_NAME" not in done.stderr


@pytest.mark.requirement("NET-12")
@pytest.mark.applies(platforms=LINUX)
@pytest.mark.config(DEFAULT_DOMAIN_NAME="completed.test")
def test_default_domain_completes_only_a_name_without_one(lab, faults, execute):
    faults.dns_missing(execute)

    lab.start()

    name = f"{execute.name}.completed.test"
    assert execute.slots() == all_have(Machine=name, Name=f"slot1@{name}")
    eventually(lambda: lab.submit.ads("schedd"), all_have(Machine=lab.submit.fqdn))


@pytest.mark.requirement("NET-12")
@pytest.mark.config("execute", NETWORK_HOSTNAME="chosen.other.test")
def test_network_hostname_replaces_the_name(lab, execute):
    lab.start()

    assert execute.slots() == all_have(Machine="chosen.other.test", Name="slot1@chosen.other.test")
    assert lab.submit.start_job(on=execute).finish().starts == 1


@pytest.mark.requirement("NET-17")
@pytest.mark.applies(platforms=LINUX)
def test_process_waits_a_minute_for_its_own_name_unless_the_global_file_gives_it(faults, execute):
    def seconds_to_start():
        began = time.monotonic()
        execute.tool("condor_config_val", "FULL_HOSTNAME", deadline=140)
        return time.monotonic() - began

    faults.dns_failing(execute)

    execute.configure(NETWORK_HOSTNAME=execute.fqdn)
    assert seconds_to_start() == between(55, 100)
    execute.configure(NETWORK_HOSTNAME=DEFAULT)
    configure_globally(execute, NETWORK_HOSTNAME=execute.fqdn)
    assert seconds_to_start() == between(0, 20)
    configure_globally(execute, NETWORK_HOSTNAME="", **NO_DNS)
    assert seconds_to_start() == between(0, 20)


@pytest.mark.requirement("SIT-04")
@pytest.mark.parametrize(
    "role",
    # A Windows machine is given its name and its interface, so it looks up neither.
    [pytest.param("execute", marks=pytest.mark.applies(platforms=LINUX)), "submit", "manager"],
)
def test_host_whose_own_name_leads_to_loopback_advertises_its_real_address(lab, faults, role):
    # As a line "127.0.1.1 NAME" in /etc/hosts does.
    loopback = "::1" if ":" in lab[role].address else "127.0.1.1"
    faults.dns_wrong(lab[role], address=loopback, seen_by=lab[role])

    lab.start()

    assert lab.submit.start_job().finish().starts == 1
    ads = lab.manager.status("-any", "-constraint", f'Machine == "{lab[role].fqdn}"')
    assert {endpoint(ad)[0] for ad in ads} == {lab[role].address}


@pytest.mark.requirement("SIT-04")
@pytest.mark.applies(platforms=LINUX)
def test_host_whose_name_leads_to_another_of_its_interfaces_runs_jobs(lab, faults, execute):
    execute.host.controls.add_interface("side0", private(execute).interface)
    faults.dns_wrong(execute, address=private(execute).address)
    execute.configure(NETWORK_INTERFACE=execute.address)

    lab.start()

    assert endpoint(execute.slots()[0]) == (execute.address, 9618)
    assert lab.submit.start_job(on=execute).finish().starts == 1


@pytest.mark.requirement("SIT-04")
def test_startd_says_where_it_looked_for_a_manager_whose_name_is_wrong(lab, faults, execute):
    lab.start(lab.manager)
    with faults.dns_wrong(lab.manager, seen_by=execute) as wrong:
        lab.start(execute, wait=False)
        execute.wait_for_log("startd", f"(?i)fail.*{wrong.address}|{wrong.address}.*fail")
        assert execute.slots() == EMPTY

    execute.tool("condor_reconfig")

    eventually(execute.slots, all_have(Machine=execute.fqdn))


@pytest.mark.requirement("SIT-05")
def test_pool_forms_once_dns_that_was_down_at_boot_answers(lab, faults, execute):
    with faults.dns_failing() as outage:
        lab.start(wait=False)
        outage.wait_for_hits(20)

    eventually(execute.slots, all_have(Machine=execute.fqdn))
    assert lab.submit.start_job(on=execute).finish().starts == 1


@pytest.mark.requirement("SIT-05")
def test_pool_forms_once_the_managers_missing_name_appears(lab, faults, execute):
    lab.start(lab.manager)
    with faults.dns_missing(lab.manager, seen_by=[lab.submit, execute]):
        lab.start(wait=False)
        eventually(execute.direct_slots)
        always(execute.slots, EMPTY, seconds=3)

    eventually(execute.slots, all_have(Machine=execute.fqdn))
    assert lab.submit.start_job(on=execute).finish().starts == 1


@pytest.mark.requirement("SIT-05")
def test_pool_works_with_slow_dns(lab, faults, execute):
    faults.dns_slow(seconds=0.3)

    lab.start()

    assert lab.submit.start_job(on=execute).finish().starts == 1


@pytest.mark.requirement("SIT-05")
@pytest.mark.applies(securities=["idtokens", "ssl", "password", "host"])
def test_pool_works_without_reverse_records(lab, faults, execute):
    for node in lab.nodes:
        faults.dns_missing(node, forward=False)
        assert lab.manager.resolve(node.address) is None

    lab.start()

    assert execute.slots() == all_have(Machine=execute.fqdn)
    assert lab.submit.start_job(on=execute).finish().starts == 1
