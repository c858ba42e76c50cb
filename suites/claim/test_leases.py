"""The lease of a claim, and the keep-alives that renew it."""

from itertools import pairwise

import pytest

from crosswind.testing import (
    Executing,
    Submitted,
    all_have,
    always,
    at_least,
    at_most,
    between,
    count,
    eventually,
)

pytestmark = [pytest.mark.claim, pytest.mark.topology("one-slot")]

LEASE = 12
#: An expression escapes the floor of 20 s that condor_submit puts under a number.
SHORT_LEASE = f"{LEASE} + 0"


def make_idle_claim(lab, execute, **options):
    lab.submit.start_job(keep_claim_idle=600, **options).finish()
    eventually(execute.slots, all_have(State="Claimed", Activity="Idle"))


def keep_alives(lab, execute):
    """Those that are over."""
    return [each for each in lab.connections(execute, lab.submit, at="ALIVE") if each.ended]


def evictions(execute):
    return [move for move in execute.transitions() if move.new.startswith("Preempting")]


@pytest.mark.requirement("CLAIM-11", "CLAIM-14")
@pytest.mark.parametrize(
    "lease",
    [
        pytest.param(SHORT_LEASE, id="of-the-job"),
        pytest.param(
            "undefined",
            marks=pytest.mark.config(ALIVE_INTERVAL=4, MAX_CLAIM_ALIVES_MISSED=3),
            id="by-knobs",
        ),
    ],
)
def test_idle_claim_ends_one_lease_after_its_last_keep_alive(lab, faults, execute, lease):
    make_idle_claim(lab, execute, job_lease_duration=lease)
    eventually(lambda: keep_alives(lab, execute))

    faults.block(execute, lab.submit, how="refuse")

    (eviction, *_) = eventually(lambda: evictions(execute))
    assert eviction.time - keep_alives(lab, execute)[-1].opened == between(LEASE - 1.5, LEASE + 6)
    eventually(execute.slots, all_have(State="Unclaimed"))


@pytest.mark.requirement("CLAIM-12")
def test_startd_renews_an_idle_claim_every_third_of_its_lease(lab, execute):
    make_idle_claim(lab, execute, job_lease_duration=SHORT_LEASE)

    sent = eventually(lambda: keep_alives(lab, execute), count(at_least(4)))

    gaps = sorted(later.opened - earlier.opened for earlier, later in pairwise(sent[-4:]))
    assert gaps[1] == between(LEASE / 3 - 1, LEASE / 3 + 1.5)
    assert {each.protocol for each in sent} == {"tcp"}
    assert lab.connections(lab.submit, execute, at="ALIVE") == []
    assert evictions(execute) == []


@pytest.mark.requirement("CLAIM-13")
def test_running_job_outlives_its_lease_while_no_new_connection_gets_through(lab, faults, execute):
    job = lab.submit.start_job(job_lease_duration=SHORT_LEASE)
    job.wait_until_running()
    both = [lab.submit, execute]

    with faults.block(both, both, how="refuse") as firewall:
        always(job.events, [Submitted, Executing], seconds=LEASE + 4)
        attempts = firewall.hits()
        assert execute.dial(lab.submit) == "refused"

    assert attempts == 0
    assert job.finish().starts == 1


@pytest.mark.requirement("CLAIM-15")
@pytest.mark.parametrize(
    "sessions",
    [
        "match-password",
        pytest.param(
            "token", marks=pytest.mark.config(SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION=False)
        ),
    ],
)
@pytest.mark.pool_time
def test_startd_drops_a_claim_that_a_new_schedd_does_not_know(lab, faults, execute, sessions):
    make_idle_claim(lab, execute, job_lease_duration=30)
    before = eventually(lambda: keep_alives(lab, execute))[-1]

    faults.kill(lab.submit, "schedd")

    (eviction, *_) = eventually(lambda: evictions(execute))
    refusals = execute.log("startd", "rejected our session")[2:3]
    assert eviction.time - before.opened == at_most(28), f"the lease ran out, despite {refusals}"
    eventually(execute.slots, all_have(State="Unclaimed"))


@pytest.mark.requirement("CLAIM-16")
@pytest.mark.applies(versions=">=25.4")
@pytest.mark.config(ALIVE_INTERVAL=3, MAX_CLAIM_ALIVES_MISSED=100)
def test_schedd_forgets_an_idle_claim_after_six_silent_intervals(lab, execute):
    # With the default lease of 40 minutes, the startd's first keep-alive is far off.
    make_idle_claim(lab, execute)

    forgotten = lab.submit.wait_for_log("schedd", r"Match record .* deleted")

    (request,) = lab.connections(lab.submit, execute, at="REQUEST_CLAIM")
    assert forgotten.time - request.opened == between(6 * 3 - 1, 33)
    always(execute.direct_slots, all_have(State="Claimed"), seconds=2)
    assert lab.connections(at=("ALIVE", "RELEASE_CLAIM")) == []
