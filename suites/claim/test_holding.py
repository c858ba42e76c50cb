"""What a claimed slot shows, and how it gets there and back."""

import pytest

from crosswind.testing import ABSENT, all_have, at_least, between, count, eventually, has, matching

pytestmark = [pytest.mark.claim, pytest.mark.topology("one-slot")]


@pytest.mark.requirement("CLAIM-01")
# As in CLAIM-04, which is the control: only so could the negotiator's notice arrive.
@pytest.mark.config("execute", USE_SHARED_PORT=False)
def test_matched_slot_goes_straight_from_unclaimed_to_claimed(lab, execute):
    lab.submit.start_job().finish()

    moves = [(each.old, each.new) for each in execute.transitions()]
    assert moves.count(("Unclaimed/Idle", "Claimed/Idle")) == 1
    assert "Matched/Idle" not in [new for _, new in moves]
    # A notice could have come after the claim, and the wire does not show a datagram's command.
    assert lab.connections(lab.manager, execute) == []


@pytest.mark.vm
@pytest.mark.requirement("CLAIM-02")
def test_claimed_slot_names_its_holder_and_its_job_until_it_is_released(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    ad = job.ad()

    holder = all_have(
        State="Claimed",
        RemoteUser=ad["User"],
        RemoteOwner=ad["User"],
        ClientMachine=lab.submit.fqdn,
        JobId=job.id,
        GlobalJobId=ad["GlobalJobId"],
    )
    (slot,) = eventually(execute.slots, holder)
    assert ad == has(User=matching(f"^{lab.submit.host.user}@"), RemoteHost=slot["Name"])

    job.finish()
    nobody = dict.fromkeys(["RemoteUser", "RemoteOwner", "ClientMachine", "JobId"], ABSENT)
    eventually(execute.slots, all_have(State="Unclaimed", **nobody))


@pytest.mark.requirement("CLAIM-19")
def test_schedd_releases_the_claim_when_it_has_nothing_left_to_run(lab, execute):
    job = lab.submit.start_job()
    job.wait_until_running()
    assert lab.connections(lab.submit, execute, at="RELEASE_CLAIM") == []

    job.finish()

    eventually(lambda: lab.connections(lab.submit, execute, at="RELEASE_CLAIM"), count(1))
    eventually(execute.slots, all_have(State="Unclaimed", Activity="Idle"))


@pytest.mark.requirement("CLAIM-03")
def test_client_machine_is_the_name_that_dns_gives_the_caller(lab, faults, execute):
    faults.dns_alias(lab.submit, name="gateway.lab.test", seen_by=execute)

    lab.submit.start_job()

    eventually(execute.slots, all_have(State="Claimed", ClientMachine="gateway.lab.test"))


@pytest.mark.requirement("CLAIM-03")
def test_caller_without_a_reverse_name_is_shown_by_address_and_runs_its_job(lab, faults, execute):
    faults.dns_missing(lab.submit, forward=False, seen_by=execute)

    job = lab.submit.start_job()

    eventually(execute.slots, all_have(State="Claimed", ClientMachine=lab.submit.address))
    assert job.finish().starts == 1


@pytest.mark.requirement("CLAIM-04")
@pytest.mark.config(NEGOTIATOR_INFORM_STARTD=True, MATCH_TIMEOUT=8)
# The negotiator's notice is a datagram, which shared port does not take.
@pytest.mark.config("execute", USE_SHARED_PORT=False)
def test_slot_that_is_matched_but_never_claimed_frees_itself(lab, faults, execute):
    with faults.reset(lab.submit, execute, at="REQUEST_CLAIM"):
        job = lab.submit.start_job()
        moves = eventually(execute.transitions, count(at_least(4)))[1:4]

    assert [move.new for move in moves] == ["Matched/Idle", "Owner/Idle", "Unclaimed/Idle"]
    assert moves[1].time - moves[0].time == between(7, 14)
    assert job.finish().starts == 1


@pytest.mark.requirement("CLAIM-20")
@pytest.mark.config("submit", SCHEDD_INTERVAL=2)
def test_keep_claim_idle_holds_the_slot_for_that_long(lab, execute):
    job = lab.submit.start_job(keep_claim_idle=12)
    job.finish()

    eventually(execute.slots, all_have(State="Claimed", Activity="Idle"))
    (release, *_) = eventually(lambda: lab.connections(lab.submit, execute, at="RELEASE_CLAIM"))
    assert release.opened - job.wait_until_ended().time == between(11, 22)
    eventually(execute.slots, all_have(State="Unclaimed"))


@pytest.mark.requirement("CLAIM-20")
def test_later_job_takes_the_claim_that_was_kept_idle(lab, execute):
    lab.submit.start_job(keep_claim_idle=600).finish()
    eventually(execute.slots, all_have(State="Claimed", Activity="Idle"))

    assert lab.submit.start_job().finish().starts == 1

    assert lab.connections(lab.submit, execute, at="REQUEST_CLAIM") == count(1)


@pytest.mark.requirement("DEF-STARTFLIP")
@pytest.mark.config("execute", START='State != "Claimed"')
@pytest.mark.pool_time
def test_startd_survives_a_start_that_turns_false_as_the_claim_is_accepted(lab, execute):
    startd = execute.process("startd").pid

    job = lab.submit.start_job()

    eventually(lambda: execute.log("startd", "Request accepted"), count(at_least(2)))
    assert execute.process("startd").pid == startd
    execute.reconfig(START=True)
    assert job.finish().starts == 1
