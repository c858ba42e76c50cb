import itertools

import pytest

from crosswind.testing import (
    LINUX,
    Program,
    all_have,
    always,
    at_least,
    between,
    count,
    eventually,
    includes,
)

from .notes import note_path, notes

pytestmark = [
    pytest.mark.lifecycle,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("single", submit=None),
    pytest.mark.config(
        "execute",
        SLOT_TYPE_1="100%",
        NUM_SLOTS_TYPE_1=1,
        SLOT_TYPE_1_PARTITIONABLE=False,
        STARTD_JOB_HOOK_KEYWORD="SITE",
        SITE_HOOK_FETCH_WORK=Program("fetch-work"),
        # A busy slot would fetch the next job, and refuse it.
        FetchWorkDelay='State != "Claimed" ? $(UNCLAIMED_DELAY:3) : Activity == "Idle" ? 0 : 600',
    ),
]


def offer_work(execute, key, accounts=("Owner", "OsUser")):
    """Has the hook hand out the usual job, which runs until `let_finish`."""
    ad = f"""Cmd = "{execute.install(Program("job"))}"
        Args = "{key} -1 0 0"
        JobUniverse = 5
        Out = "{note_path(execute, f"{key}.out")}"
        RequestCpus = 1
        RequestMemory = 128
        RequestDisk = 1024"""
    ad += "".join(f'\n{name} = "{execute.host.user}"' for name in accounts)
    execute.host.write(note_path(execute, f"work.{key}"), ad.encode())


def let_finish(execute, key):
    execute.host.write(note_path(execute, f"{key}.finish"), b"")
    eventually(lambda: notes(execute, f"{key}.out"), includes(f"finished={key}"))


def states(execute):
    return [each.new for each in execute.transitions()]


@pytest.mark.requirement("LIFE-12")
@pytest.mark.config("execute", UNCLAIMED_DELAY=6)
def test_hook_is_shown_the_slot_once_a_delay_and_silence_means_no_work(execute):
    fetches = eventually(lambda: notes(execute, "fetches"), count(at_least(4)))

    assert notes(execute, "offered-slot") == includes(f'Machine = "{execute.fqdn}"', "Cpus = 4")
    assert states(execute) == ["Unclaimed/Idle"]
    gaps = [later - earlier for earlier, later in itertools.pairwise(map(float, fetches[1:]))]
    # A busy machine can stretch any one gap, and shortens none by much.
    assert min(gaps) == between(4, 10)


@pytest.mark.requirement("LIFE-12")
@pytest.mark.parametrize(
    "slot",
    [
        "static",
        pytest.param("partitionable", marks=pytest.mark.config(SLOT_TYPE_1_PARTITIONABLE=True)),
    ],
)
def test_fetched_job_runs_with_no_schedd(execute, slot):
    offer_work(execute, "fetched")

    eventually(execute.slots, count(1, State="Claimed", Activity="Busy"))
    let_finish(execute, "fetched")
    eventually(execute.slots, all_have(State="Unclaimed"))


@pytest.mark.requirement("LIFE-12")
def test_owner_is_enough_to_name_the_account_of_a_fetched_job(execute):
    offer_work(execute, "fetched", accounts=["Owner"])
    execute.host.write(note_path(execute, "fetched.finish"), b"")

    eventually(lambda: states(execute), includes("Preempting/Vacating"))
    refusals = execute.log("starter", "Failed to find")
    assert f"user={execute.host.user}" in notes(execute, "fetched.out"), f"no run: {refusals}"


@pytest.mark.requirement("LIFE-12")
def test_output_that_is_no_ad_is_ignored(execute):
    execute.host.write(note_path(execute, "work.broken"), b"502 Bad Gateway\n")
    eventually(lambda: execute.host.exists(note_path(execute, "taken.work.broken")), True)
    always(lambda: states(execute), ["Unclaimed/Idle"], seconds=2)

    offer_work(execute, "fetched")

    let_finish(execute, "fetched")


@pytest.mark.requirement("LIFE-13")
def test_fetched_claim_lasts_as_long_as_the_hook_has_work(execute):
    offer_work(execute, "first")
    eventually(lambda: notes(execute, "first.out"))
    offer_work(execute, "second")

    let_finish(execute, "first")
    let_finish(execute, "second")

    eventually(execute.slots, all_have(State="Unclaimed"))
    claim = ["Claimed/Idle", "Claimed/Busy", "Claimed/Idle", "Claimed/Busy", "Claimed/Idle"]
    seen = [state for state in states(execute) if state != "Claimed/Cleaning"]
    assert seen[1:6] == claim
    assert seen[6].startswith("Preempting")
