import pytest

from crosswind.testing import (
    ABSENT,
    EMPTY,
    LINUX,
    NOT_EMPTY,
    all_have,
    always,
    at_least,
    between,
    count,
    eventually,
    for_version,
    matching,
    other_than,
)

from .queries import daemon_ads_of

pytestmark = pytest.mark.ads


two_workers = pytest.mark.topology("single", neighbour={"pool": "home", "roles": ["execute"]})
prompt_updates = pytest.mark.config("execute", UPDATE_INTERVAL=1)


def expiry_of(slot, manager):
    """When the collector dropped the slot's ad as stale."""
    return manager.wait_for_log("collector", f"Removing stale ad: .*{slot['Name']}").time


@pytest.mark.requirement("ADS-11")
@two_workers
@prompt_updates
@pytest.mark.config("manager", CLASSAD_LIFETIME=6)
def test_ads_of_a_startd_that_is_cut_off_expire_and_return(lab, faults, execute):
    with faults.partition(execute, lab.manager):
        (last,) = execute.slots()
        eventually(execute.slots, EMPTY)
        assert expiry_of(last, lab.manager) - last["LastHeardFrom"] == between(6, 2 * 6 + 5)
        assert lab["neighbour"].slots() == count(1)

    eventually(execute.slots, all_have(DaemonStartTime=last["DaemonStartTime"]))


@pytest.mark.requirement("ADS-11")
@prompt_updates
def test_ad_of_a_silent_startd_is_kept_for_a_whole_lifetime(lab, faults, execute):
    faults.partition(execute, lab.manager)
    (last,) = execute.slots()
    always(execute.slots, count(1), seconds=2)

    # A reconfig times the sweeps afresh, so the first one that can drop the ad does drop it.
    lab.manager.reconfig(CLASSAD_LIFETIME=16)

    eventually(execute.slots, EMPTY)
    (reconfig,) = lab.manager.log("collector", "Got SIGHUP")
    assert expiry_of(last, lab.manager) - last["LastHeardFrom"] == at_least(16)
    assert expiry_of(last, lab.manager) - reconfig.time == between(14.5, 26)


@pytest.mark.requirement("ADS-12")
@two_workers
@prompt_updates
@pytest.mark.config("manager", CLASSAD_LIFETIME=4)
@pytest.mark.config("worker", STARTD_ATTRS="ClassAdLifetime", ClassAdLifetime=600)
def test_ad_with_a_longer_lifetime_of_its_own_outlives_the_others(lab, faults, execute):
    faults.partition(lab.all("execute"), lab.manager)

    eventually(lab["neighbour"].slots, EMPTY)

    always(execute.slots, count(1), seconds=5)


@pytest.mark.requirement("ADS-12")
@two_workers
@prompt_updates
@pytest.mark.config("worker", STARTD_ATTRS="ClassAdLifetime", ClassAdLifetime=2)
def test_ad_with_a_shorter_lifetime_of_its_own_goes_before_the_others(lab, faults, execute):
    # The next sweep is one lifetime from now, when neither ad will be as old as that.
    lab.manager.reconfig(CLASSAD_LIFETIME=14)
    reconfig = lab.manager.wait_for_log("collector", "Got SIGHUP")
    eventually(lab.manager.status, count(2, LastHeardFrom=at_least(reconfig.time + 2)))
    (brief,), (usual,) = execute.slots(), lab["neighbour"].slots()
    faults.partition(lab.all("execute"), lab.manager)

    eventually(execute.slots, EMPTY)

    gone = expiry_of(brief, lab.manager)
    # Both ads fell silent together, so by one lifetime they would have gone in one sweep.
    together = lab.manager.log("collector", f"Removing stale ad: .*{usual['Name']}")
    assert [line for line in together if line.time < gone + 7] == []


@pytest.mark.requirement("ADS-13")
@pytest.mark.config("execute", NUM_SLOTS=2)
@pytest.mark.parametrize("manner", ["graceful", "fast"])
def test_startd_that_is_turned_off_withdraws_its_ads(execute, manner):
    eventually(execute.slots, count(2))
    eventually(daemon_ads_of(execute), count(for_version(execute.version, {">=23.2": 1, "": 0})))

    execute.tool("condor_off", f"-{manner}", "-daemon", "startd")

    eventually(execute.slots, EMPTY)
    eventually(daemon_ads_of(execute), EMPTY)
    eventually(lambda: execute.ads("master"), NOT_EMPTY, what="master ads")


@pytest.mark.requirement("ADS-14")
@two_workers
@prompt_updates
@pytest.mark.config(
    "manager",
    CLASSAD_LIFETIME=4,
    ABSENT_REQUIREMENTS='CrosswindHost == "worker"',
    COLLECTOR_PERSISTENT_AD_LOG="$(SPOOL)/absent",
)
def test_expired_ad_is_kept_as_absent_until_its_host_returns(lab, faults, execute):
    def absent_slots():
        return lab.manager.status("-absent")

    with faults.block(lab.all("execute"), lab.manager, established=True, how="refuse"):
        eventually(lab.manager.status, EMPTY)
        assert absent_slots() == count(1) & all_have(Machine=execute.fqdn, Absent=True)
        faults.restart(lab.manager, "collector")
        eventually(absent_slots, count(1) & all_have(Machine=execute.fqdn))

    eventually(execute.slots, count(1) & all_have(Absent=ABSENT))
    assert absent_slots() == EMPTY


@pytest.mark.requirement("ADS-26")
@pytest.mark.config("execute", USE_SHARED_PORT=False)
def test_startd_that_returns_on_a_new_port_replaces_its_ad(faults, execute):
    (old,) = execute.slots()

    faults.kill(execute, "startd")

    eventually(execute.slots, count(1) & all_have(MyAddress=other_than(old["MyAddress"])))


@pytest.mark.requirement("ADS-26")
@pytest.mark.applies(platforms=LINUX)
def test_startd_that_returns_at_a_new_address_replaces_its_ad(faults, execute):
    moved = faults.renumber(execute)

    # A power loss gives the old startd no chance to withdraw its ad.
    faults.power_off(execute).heal()

    eventually(execute.slots, count(1) & all_have(MyAddress=matching(rf"<\[?{moved.address}\]?:")))
