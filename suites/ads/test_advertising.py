import pytest

from crosswind.testing import (
    ABSENT,
    EMPTY,
    all_have,
    at_least,
    count,
    eventually,
    has,
    matching,
)

pytestmark = pytest.mark.ads

manager_alone = pytest.mark.unstarted("submit", "execute")


def advertise(manager, command, *ads):
    """Each ad is a mapping from names to the text of their expressions."""
    path = f"{manager.host.scratch}/ads"
    texts = ("".join(f"{name} = {value}\n" for name, value in ad.items()) for ad in ads)
    manager.host.write(path, "\n".join(texts).encode())
    manager.tool("condor_advertise", "-tcp", "-multiple", command, path)


def ad_of(kind, name, **attributes):
    """Of a daemon that does not exist, at a port of the loopback interface."""
    address = '"<127.0.0.1:1>"'
    identity = {"MyType": f'"{kind}"', "Name": f'"{name}"', "Machine": f'"{name}"'}
    return {**identity, "MyAddress": address, "StartdIpAddr": address, **attributes}


def invalidation(kind, **attributes):
    return {"MyType": '"Query"', "TargetType": f'"{kind}"', **attributes}


def names_of(manager, *query):
    def names():
        return sorted(ad["Name"] for ad in manager.status(*query))

    return names


def lose_updates(lab, faults):
    """Returns once the ad of each slot shows the gap."""
    execute = lab.execute
    with faults.block(execute, lab.manager, how="refuse", established=True):
        eventually(lambda: execute.log("startd", "Failed to start.* update"), count(at_least(2)))
    eventually(execute.slots, all_have(UpdatesLost=at_least(1)))


@pytest.mark.requirement("ADS-32")
@manager_alone
def test_ads_of_any_type_are_stored_replaced_withdrawn_and_expired(lab):
    manager = lab.manager
    printers = names_of(manager, "-subsystem", "Printer")
    ads = [ad_of("Printer", name, Floor=floor) for floor, name in enumerate("abcde")]
    advertise(manager, "UPDATE_AD_GENERIC", *ads, ad_of("Scanner", "f", Floor=1))
    eventually(printers, list("abcde"))
    assert manager.status("-any", "-constraint", "Floor >= 0", "-limit", 2) == count(2)

    advertise(manager, "UPDATE_AD_GENERIC", ad_of("Printer", "e", ClassAdLifetime=1))
    eventually(names_of(manager, "-any", "-constraint", "Floor >= 0"), list("abcdf"))
    advertise(manager, "INVALIDATE_ADS_GENERIC", invalidation("Printer", Name='"a"'))
    eventually(printers, list("bcde"))
    manager.reconfig(HOUSEKEEPING_ON_INVALIDATE=False)
    manager.wait_for_log("collector", "Got SIGHUP")
    advertise(manager, "INVALIDATE_ADS_GENERIC", invalidation("Printer", Requirements="Floor < 3"))
    eventually(printers, list("de"))

    manager.reconfig(CLASSAD_LIFETIME=3)
    eventually(printers, EMPTY)


@pytest.mark.requirement("ADS-33")
@manager_alone
@pytest.mark.config("manager", COLLECTOR_PERSISTENT_AD_LOG="$(SPOOL)/kept")
def test_acknowledged_slot_ad_is_kept_on_disk_with_what_is_merged_into_it(lab, faults):
    manager = lab.manager
    advertise(manager, "UPDATE_STARTD_AD", ad_of("Machine", "plain", SlotID=1, Memory=1))
    advertise(manager, "UPDATE_STARTD_AD_WITH_ACK", ad_of("Machine", "kept", Memory=2, Disk=3))
    eventually(names_of(manager), ["kept", "plain"])
    eventually(names_of(manager, "-any", "-constraint", 'MyType == "StartD"'), ["plain"])

    for name in ("unknown", "kept"):
        advertise(manager, "MERGE_STARTD_AD", ad_of("Machine", name, Disk=4))

    merged = count(1, Name="kept", Memory=2, Disk=4, Offline=True)
    eventually(manager.status, count(2) & merged)
    faults.kill(manager, "collector")
    eventually(manager.status, count(1) & merged)


@pytest.mark.requirement("ADS-34")
@pytest.mark.unstarted("submit")
@pytest.mark.config("manager", ABSENT_REQUIREMENTS=True, COLLECTOR_PERSISTENT_AD_LOG="$(SPOOL)/ads")
def test_withdrawn_slot_ad_is_kept_as_absent_only_if_withdrawals_count_as_expiry(lab, execute):
    manager, absent = lab.manager, names_of(lab.manager, "-absent")
    ads = [ad_of("Machine", name, Rack=rack) for rack, name in enumerate("abc")]
    advertise(manager, "UPDATE_STARTD_AD", *ads)
    eventually(manager.status, count(4))

    advertise(manager, "INVALIDATE_STARTD_ADS", invalidation("Machine", Requirements="Rack == 0"))
    eventually(manager.status, count(3))
    assert absent() == EMPTY

    manager.reconfig(EXPIRE_INVALIDATED_ADS=True)
    manager.wait_for_log("collector", "Got SIGHUP")
    advertise(manager, "INVALIDATE_STARTD_ADS", invalidation("Machine", Requirements="Rack == 1"))
    execute.tool("condor_off", "-daemon", "startd")
    eventually(absent, ["b", f"slot1@{execute.fqdn}"])
    assert names_of(manager)() == ["c"]

    execute.tool("condor_on", "-daemon", "startd")
    eventually(execute.slots, count(1) & all_have(Absent=ABSENT))
    assert absent() == ["b"]


@pytest.mark.requirement("ADS-35")
@pytest.mark.config("manager", COLLECTOR_UPDATE_INTERVAL=1, COLLECTOR_DAEMON_HISTORY_SIZE=32)
@pytest.mark.config("execute", use="FEATURE:StaticSlots")
@pytest.mark.pool_time
def test_collector_counts_the_pools_slots_and_jobs_and_each_slots_lost_updates(
    lab, faults, execute
):
    def collectors_ad():
        return next(iter(lab.manager.status("-collector")), None)

    job = lab.submit.start_job()
    lab.submit.start_jobs(2, requirements=False)
    pool = has(HostsTotal=4, HostsClaimed=1, HostsUnclaimed=3, RunningJobs=1, IdleJobs=2)
    eventually(collectors_ad, pool & has(CurrentJobsRunningVanilla=1, MachineAds=4))
    job.finish()
    eventually(collectors_ad, has(CurrentJobsRunningAll=0, MaxJobsRunningVanilla=1))
    assert execute.slots() == all_have(UpdatesLost=0, UpdatesHistory="0" * 8)

    lose_updates(lab, faults)

    assert execute.slots() == all_have(UpdatesHistory=matching("[1-9a-f]"))
    assert collectors_ad() == has(UpdatesTotal=at_least(execute.slots()[0]["UpdatesTotal"]))


@pytest.mark.requirement("ADS-36")
@pytest.mark.unstarted("submit")
def test_collectors_own_ad_counts_the_updates_that_it_missed(lab, faults):
    lose_updates(lab, faults)

    (ad,) = eventually(lambda: lab.manager.status("-collector"))
    assert ad["UpdatesLost"] > 0, "the collector's total of lost updates is 0"
