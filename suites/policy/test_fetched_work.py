"""The slot's policy applies to work that a hook fetches, and other hooks hear of the outcome."""

import pytest

from crosswind.testing import LINUX, Program, all_have, eventually, includes

from ..lifecycle.notes import note_path, notes
from .states import states_since_busy

pytestmark = [
    pytest.mark.policy,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("one-slot", submit=None),
    pytest.mark.config(
        "execute",
        RANK="TARGET.Worth",
        STARTD_JOB_HOOK_KEYWORD="SITE",
        SITE_HOOK_FETCH_WORK=Program("fetch-work"),
        SITE_HOOK_REPLY_FETCH=Program("hook-notes-job"),
        SITE_HOOK_EVICT_CLAIM=Program("hook-notes-job"),
        FetchWorkDelay=1,
    ),
]


def offer(execute, key, worth):
    ad = f"""Cmd = "{execute.install(Program("job"))}"
        Args = "{key} -1 0 0"
        Owner = "{execute.host.user}"
        OsUser = "{execute.host.user}"
        JobUniverse = 5
        Worth = {worth}"""
    execute.host.write(note_path(execute, f"work.{key}"), ad.encode())


def heard(execute):
    return lambda: notes(execute, "hooks")


@pytest.mark.requirement("POL-40")
def test_reply_hook_is_told_of_a_job_that_is_accepted_or_rejected(execute):
    offer(execute, "first", worth=1)
    eventually(execute.slots, all_have(Activity="Busy", CurrentRank=1))
    eventually(heard(execute), ["accept first"])

    offer(execute, "equal", worth=1)
    eventually(heard(execute), ["accept first", "reject equal"])
    assert states_since_busy(execute) == []


@pytest.mark.requirement("POL-41")
def test_fetched_job_of_higher_rank_takes_the_slot(execute):
    offer(execute, "first", worth=1)
    eventually(execute.slots, all_have(Activity="Busy", CurrentRank=1))

    offer(execute, "better", worth=2)

    eventually(heard(execute), includes("accept better"))
    taken = all_have(Activity="Busy", CurrentRank=2)
    eventually(execute.slots, taken, within=30, what="slots after a better job was accepted")


@pytest.mark.requirement("POL-42")
def test_evict_hook_is_told_of_a_fetched_job_that_is_vacated(execute):
    offer(execute, "first", worth=1)
    eventually(execute.slots, all_have(Activity="Busy"))
    eventually(heard(execute), ["accept first"])

    execute.tool("condor_vacate")

    eventually(execute.slots, all_have(State="Unclaimed"))
    told = ["accept first", "evict first"]
    eventually(heard(execute), told, within=15, what="calls of the hooks after a vacate")
