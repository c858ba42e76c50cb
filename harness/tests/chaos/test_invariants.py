"""Each invariant has a history that breaks it, and each excuse one that it excuses."""

import pytest

from crosswind.chaos.history import History
from crosswind.chaos.invariants import INVARIANTS, judge
from crosswind.cli.main import main
from crosswind.model.history import Event, save_history
from crosswind.model.known_issues import KnownIssue

from .histories import (
    JOB,
    PARENT,
    connection,
    fault,
    history,
    job,
    output,
    remark,
    rest,
    run,
    slot,
    submission,
)

FIRST_RUN = run(200, 220, finished=False)
CHILD = {**PARENT, "Name": "slot1_1@worker", "SlotType": "Dynamic", "Cpus": 1, "Memory": 0}
IDLE_CLAIM = [slot(110, "Claimed/Busy", "Claimed/Idle"), slot(290, "Claimed/Idle", "Claimed/Busy")]
EXPIRED = job(250, "ReconnectFailed", "Job disconnected too long: JobLeaseDuration expired")
RESTARTED = "needless restart of a running job after no event"


HIT = fault(110, 111, "partition", "cm", peer="submit")
MISS = fault(110, 110, "kill", "worker", hits=0, daemon="shadow")
OPTIONAL_MISS = fault(110, 110, "kill", "worker", hits=0, daemon="shadow", optional=True)


def begun(name, **more):
    return Event(100, "begin", "", name, {"lease": 30, "bound": 180, **more})


def at_rest(**changes):
    return history(rest(**changes), without=["rest"])


def queued(status):
    return {"queue": [{"ClusterId": 1, "ProcId": 0, "JobStatus": status}]}


BROKEN = [
    ("job lost after Aborted", history(job(305, "Aborted"), without=["Terminated", "output"])),
    ("job ended twice", history(job(320, "Terminated"))),
    ("job ended unfinished", history(run(300, 305, finished=False), without=["run"])),
    ("wrong output file", history(output("output file"), without=["output"])),
    ("two copies after no event", history(run(200, 305), fault(250, 250, "vacate", "worker"))),
    (RESTARTED, history(FIRST_RUN)),
    (RESTARTED, history(FIRST_RUN, fault(219, 219, "kill", "submit", daemon="schedd"))),
    (RESTARTED, history(FIRST_RUN, fault(210, 210, "vacate", "worker", hits=0))),
    (RESTARTED, history(FIRST_RUN, fault(210, 210, "vacate", "other"))),
    (RESTARTED, history(FIRST_RUN, fault(110, 110, "vacate", "worker"))),
    (RESTARTED, history(FIRST_RUN, fault(210, 210, "kill", "cm", daemon="collector"))),
    (RESTARTED, history(FIRST_RUN, fault(210, 215, "partition", "submit", peer="worker"))),
    ("needless restart of a running job after ReconnectFailed", history(FIRST_RUN, EXPIRED)),
    (
        "needless restart of a running job after Evicted",
        history(FIRST_RUN, job(221, "Evicted"), fault(230, 230, "vacate", "worker")),
    ),
    (RESTARTED, history(fault(195, 197, "vacate", "worker"), job(196, "Evicted"), FIRST_RUN)),
    ("job held with Code 13 Subcode 2", history(job(200, "Held", "No. Code 13 Subcode 2"))),
    ("idle claim outlived its lease", history(*IDLE_CLAIM)),
    (
        "idle claim outlived its lease",
        history(
            *IDLE_CLAIM,
            *(connection(t, "ALIVE", "worker", "submit", received=0) for t in (170, 230)),
        ),
    ),
    (
        "Cpus of a partitionable slot do not add up",
        history(Event(200, "slots", "worker", "", {"slots": [PARENT, CHILD]})),
    ),
    (
        "illegal transition Claimed/Busy -> Unclaimed/Idle",
        history(slot(200, "Claimed/Busy", "Unclaimed/Idle")),
    ),
    (
        'unplanned exit: the schedd exited with status N (ERROR "No" at line N in file _)',
        history(
            remark(200, "submit", "schedd", 'ERROR "No" at line 7 in file ./src/schedd.cpp'),
            Event(500, "exit", "submit", "the schedd exited with status 4", {}),
        ),
    ),
    (
        'unplanned exit: a starter (ERROR "Assertion ERROR on (x)")',
        history(remark(200, "worker", "starter", 'ERROR "Assertion ERROR on (x)"')),
    ),
    ("queue did not drain: a job is idle", at_rest(submit=queued(1))),
    ("a shadow was left behind", at_rest(submit={"workers": ["shadow"]})),
    ("a daemon does not answer", at_rest(submit={"silent": "condor_q hung"})),
    ("ads untrue: slots differ", at_rest(worker={"slots": []})),
]

SOUND = {
    "undisturbed": history(),
    "vacated": history(FIRST_RUN, fault(219, 219, "vacate", "worker")),
    "startd killed": history(FIRST_RUN, fault(219, 219, "kill", "worker", daemon="startd")),
    "result lost with the schedd": history(
        run(200, 220), fault(220.5, 220.6, "kill", "submit", daemon="schedd")
    ),
    "power lost": history(FIRST_RUN, fault(219, 240, "power_off", "worker")),
    "lease expired": history(
        FIRST_RUN, EXPIRED, fault(205, 260, "partition", "submit", peer="worker")
    ),
    "ending logged twice round a crash": history(
        job(320, "Terminated"), fault(311.1, 311.2, "kill", "submit", daemon="schedd")
    ),
    "claim renewed": history(
        *IDLE_CLAIM, *(connection(t, "ALIVE", "worker", "submit") for t in (170, 230))
    ),
    "claim died with its startd": history(
        *IDLE_CLAIM, fault(120, 120, "kill", "worker", daemon="startd")
    ),
    "submission never settled": history(
        submission("unknown", []), without=["submission", "job", "run", "output"]
    ),
    "interrupted with the job running": history(without=["Terminated", "output", "rest"]),
}


@pytest.mark.parametrize(("signature", "events"), BROKEN, ids=[each[0] for each in BROKEN])
def test_spoilt_history_has_exactly_its_breach(signature, events):
    assert [breach.signature for breach in judge(events)] == [signature]


@pytest.mark.parametrize("name", SOUND)
def test_sound_history_has_no_breach(name):
    assert judge(SOUND[name]) == []


@pytest.mark.parametrize("invariant", INVARIANTS, ids=lambda each: each.__name__)
def test_every_invariant_is_broken_by_some_history(invariant):
    assert any(list(invariant(History(events))) for _, events in BROKEN)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"kind": "deadline", "host": "worker", "daemon": "startd", "seen": "Claimed"}, True),
        ({"what": "^slot not freed"}, True),
        ({"daemon": "schedd", "seen": "Claimed"}, False),
        ({"host": "submit", "seen": "Claimed"}, False),
    ],
)
def test_known_issue_can_name_a_breach_by_its_fields(fields, named):
    breach = judge(at_rest(worker={"slots": [{**PARENT, "State": "Claimed"}]}))[0]
    issue = KnownIssue(requirement="INV-01", versions=">=23", reference="T-1", **fields)
    assert issue.names(breach.failure()) == named


def test_leaked_claim_is_named():
    events = at_rest(worker={"slots": [{**PARENT, "State": "Claimed"}]})
    assert str(judge(events)[0]) == (
        "slot not freed: Claimed/Idle: slot1@worker is Claimed/Idle "
        "180 s after the last fault or job"
    )


@pytest.mark.parametrize(
    ("events", "status", "said"),
    [
        (history(), 0, "0 breach(es)"),
        (history(FIRST_RUN), 1, RESTARTED),
        (history(without=["rest"]), 3, "ends before the pool was healed"),
        (history(FIRST_RUN, without=["rest"]), 1, RESTARTED),
        (history(HIT, MISS), 3, "kill shadow on worker hit nothing"),
        (history(HIT, MISS, FIRST_RUN), 1, RESTARTED),
        (history(HIT, OPTIONAL_MISS), 0, "0 breach(es)"),
        (history(OPTIONAL_MISS), 3, "no fault hit"),
        (history(HIT, MISS, begun("seed 7", drawn=True), without=["begin"]), 0, "0 breach(es)"),
        (history(HIT, MISS, begun("seed 7", drawn=False), without=["begin"]), 3, "hit nothing"),
        (history(submission("refused", []), without=["submission"]), 3, "no job was accepted"),
        (history(fault(110, 111, "drain2", "worker")), 2, "--load"),
        (history(without=["begin"]), 2, "not the history of a plan"),
        (history(Event(200, "slot", "worker", "", {})), 2, "an event is damaged"),
    ],
)
def test_saved_history_is_judged_offline(tmp_path, capsys, events, status, said):
    save_history(events, tmp_path / "history.jsonl")
    assert main(["replay", str(tmp_path), "--judge"]) == status
    assert said in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("streams", "reconnected", "told"),
    [(True, 310.5, True), (True, 302, False), (False, 310.5, False)],
)
def test_wrong_output_says_if_a_streaming_job_exited_while_disconnected(streams, reconnected, told):
    events = [output("standard output", streams=streams), job(reconnected, "Reconnected")]

    (breach,) = judge(history(*events, without=["output"]))

    assert ("exited before a reconnect" in breach.text) == told


@pytest.mark.parametrize(
    ("host", "daemon", "excused"),
    [
        ("submit", "shared_port", True),
        ("worker", "shared_port", False),
        ("submit", "shadow", False),
    ],
)
def test_new_daemon_may_exit_if_its_hosts_shared_port_was_killed(host, daemon, excused):
    said = 'ERROR "FAILED TO SEND INITIAL KEEP ALIVE TO OUR PARENT <10.77.1.2:9618>" at line 240'
    events = history(
        fault(199, 199, "kill", host, daemon=daemon),
        remark(200, "submit", "schedd", said),
        Event(500, "exit", "submit", "the schedd exited with status 4", {}),
    )

    assert (judge(events) == []) is excused


def test_sanitizers_stack_goes_with_its_breach():
    detail = {"failure": "sanitizer", "daemon": "schedd", "stack": "#0 Sock::close()"}

    (breach,) = judge(history(Event(500, "exit", "submit", "heap-use-after-free", detail)))

    assert breach.failure().stack == "#0 Sock::close()"


@pytest.mark.parametrize(
    ("reused_for", "killed", "told"), [("1.0", 201, True), ("2.0", 201, False), ("1.0", 210, False)]
)
def test_second_copy_says_if_the_schedd_died_as_a_reused_shadow_began(reused_for, killed, told):
    events = history(
        Event(199, "job", "submit", "job 1.0: Other", {"job": JOB, "event": "Other", "text": ""}),
        remark(199, "submit", "schedd", f"Shadow pid 7 switching to job {reused_for}."),
        fault(killed, killed, "kill", "submit", daemon="schedd"),
        run(200, 305, finished=False),
    )

    assert ["reused shadow" in each.text for each in judge(events)] == [told, told]


@pytest.mark.parametrize(("started", "told"), [("1.0", True), ("1.1", False)])
def test_idle_job_says_if_a_submission_started_it(started, told):
    nudged = Event(501, "nudged", "submit", "", {"id": started})

    (breach,) = judge([*at_rest(submit=queued(1)), nudged])

    assert ("started after a submission" in breach.text) == told


@pytest.mark.parametrize(("refused", "told"), [(495, True), (400, False)])
def test_idle_job_says_if_claims_still_fail_on_a_replaced_id(refused, told):
    said = remark(refused, "submit", "schedd", "no daemon is currently registered with that id")

    (breach,) = judge([*at_rest(submit=queued(1)), said])

    assert ("CCB id" in breach.text) == told


@pytest.mark.parametrize(("killed", "told"), [("shared_port", True), ("negotiator", False)])
def test_restart_says_if_the_starter_could_not_be_signalled(killed, told):
    events = history(
        Event(199, "job", "submit", "job 1.0: Other", {"job": JOB, "event": "Other", "text": ""}),
        FIRST_RUN,
        fault(218, 218, "kill", "worker", daemon=killed),
        remark(220, "worker", "startd", "slot1_1[1.0]: Error sending signal to starter"),
    )

    (breach,) = judge(events)

    assert ("could not signal" in breach.text) == told


@pytest.mark.parametrize(("sent", "excused"), [(170, True), (185, False)])
def test_vacate_excuses_a_start_that_was_held_up_after_its_input(sent, excused):
    events = history(job(sent, "FileTransfer"), fault(171, 171, "vacate", "worker"), FIRST_RUN)

    assert (judge(events) == []) == excused


@pytest.mark.parametrize(("filled", "excused"), [("worker", True), ("cm", False)])
@pytest.mark.parametrize(("daemon", "status"), [("startd", 0), ("schedd", 4)])
def test_daemon_may_exit_when_its_own_disk_is_full(daemon, status, filled, excused):
    said = [remark(200, "worker", "schedd", 'ERROR "write to log failed, errno = 28"')]
    ended = Event(201, "exit", "worker", f"the {daemon} exited with status {status}", {})

    assert (judge(history(fault(199, 210, "full_disk", filled), *said, ended)) == []) == excused
