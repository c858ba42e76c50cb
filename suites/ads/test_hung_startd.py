"""Incident B: hosts with a master ad and no slots, whose startd hung and could not be stopped."""

import pytest

from crosswind.testing import (
    EMPTY,
    LINUX,
    NOT_EMPTY,
    Program,
    all_have,
    always,
    count,
    eventually,
    includes,
    other_than,
)

from ..lifecycle.notes import note_path, notes

pytestmark = [
    pytest.mark.ads,
    pytest.mark.incident(case="B"),
    pytest.mark.requirement("INC-B"),
    pytest.mark.applies(platforms=LINUX),
]

#: The site's configuration, in files that each name the next or override the last.
LAYERS = {
    "site": """
        STARTD_CRON_JOBLIST = healthy, awkward
        STARTD_CRON_HEALTHY_EXECUTABLE = $(HEALTHY_HOOK)
        STARTD_CRON_HEALTHY_PERIOD = 2s
        STARTD_CRON_AWKWARD_EXECUTABLE = $(AWKWARD_HOOK)
        STARTD_CRON_AWKWARD_ARGS = cron
        STARTD_CRON_AWKWARD_PERIOD = 5s
        STARTD_JOB_HOOK_KEYWORD = SITE
        SITE_HOOK_FETCH_WORK = $(AWKWARD_HOOK)
        FetchWorkDelay = 5
        STARTD_ATTRS = Layer, Padding
        Layer = "site"
    """,
    "room": """
        SLOT_TYPE_1 = cpus=1, memory=512, disk=10%
        NUM_SLOTS_TYPE_1 = 2
        SLOT_TYPE_1_PARTITIONABLE = False
        SLOT_TYPE_2 = cpus=2, memory=2048, disk=50%
        NUM_SLOTS_TYPE_2 = 1
        SLOT_TYPE_2_PARTITIONABLE = True
        Layer = "room"
    """,
    # The slot ad has to be larger than a pipe, or a hook that ignores it could block nobody.
    "host": f"""
        Padding = "{"x" * 70_000}"
        Layer = "host"
    """,
}
EVERY_SLOT = (
    count(2, SlotType="Static", Cpus=1, Memory=512)
    & count(1, SlotType="Partitionable", TotalSlotCpus=2)
    & all_have(Layer="host", SiteHealthy=True)
)
awkward_hooks = pytest.mark.parametrize(
    "hook", ["hook-ignores-input", "hook-keeps-output", "hook-hangs"]
)


def configure_as_the_site_did(node, hook):
    files = {note_path(node, name): text for name, text in LAYERS.items()}
    for path, text in files.items():
        node.host.write(path, text.encode())
    node.configure(
        LOCAL_CONFIG_FILE=", ".join(map(node.dialect.in_config, files)),
        HEALTHY_HOOK=Program("cron-healthy"),
        AWKWARD_HOOK=Program(hook),
    )


def assert_every_slot_serves_despite(hook, lab, execute):
    configure_as_the_site_did(execute, hook)
    lab.start()
    eventually(lambda: notes(execute, "hook-calls"), includes("cron", ""))

    eventually(execute.slots, EVERY_SLOT)
    always(lambda: execute.direct_slots(deadline=15), EVERY_SLOT, seconds=3)
    assert lab.submit.start_job().finish().starts == 1


def assert_ads_go_and_startd_is_replaced(frozen, lab, execute):
    eventually(execute.slots, EMPTY, within=30)
    assert execute.ads("master") == count(1)
    # The master looks for hung children once a minute.
    eventually(lambda: execute.restarts("startd"), NOT_EMPTY, within=110)
    assert execute.process("startd").pid == other_than(frozen)
    assert lab.submit.start_job().finish().host == execute.name


@awkward_hooks
@pytest.mark.unstarted("execute")
@pytest.mark.pool_time
def test_awkward_hooks_keep_no_slot_from_the_pool(lab, execute, hook):
    assert_every_slot_serves_despite(hook, lab, execute)

    execute.stop(fast=False, within=30)
    assert execute.slots() == EMPTY
    assert "sleep" not in [process.name for process in execute.host.processes()]


@pytest.mark.topology(
    "single", submit=None, older={"pool": "home", "roles": ["execute"], "build": "previous"}
)
@pytest.mark.unstarted("execute")
def test_both_builds_make_the_same_slots_of_one_configuration(lab):
    for node in lab.all("execute"):
        configure_as_the_site_did(node, "hook-hangs")

    lab.start()

    for node in lab.all("execute"):
        eventually(node.slots, EVERY_SLOT)
        assert node.direct_slots() == EVERY_SLOT


@pytest.mark.config("manager", CLASSAD_LIFETIME=10)
@pytest.mark.config("execute", STARTD_NOT_RESPONDING_TIMEOUT=35, MASTER_UPDATE_INTERVAL=2)
@pytest.mark.pool_time
@pytest.mark.applies(timers=["short"])
def test_frozen_startd_loses_its_ads_and_is_replaced(lab, faults, execute):
    frozen = execute.process("startd").pid

    faults.freeze(execute, "startd")

    address = execute.address_file("startd")[0]
    query = execute.try_tool(
        "condor_status", "-direct", address, env={"_CONDOR_QUERY_TIMEOUT": "3"}
    )
    assert query.status != 0
    assert_ads_go_and_startd_is_replaced(frozen, lab, execute)


@pytest.mark.config("execute", SHUTDOWN_GRACEFUL_TIMEOUT=3, SHUTDOWN_FAST_TIMEOUT=3)
@pytest.mark.unstarted("submit")
def test_host_with_a_frozen_startd_stops_in_bounded_time(faults, execute):
    faults.freeze(execute, "startd")

    execute.stop(fast=False, within=30)

    assert execute.log("master", "STARTD .* died due to signal 9")
